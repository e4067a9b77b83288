"""The whole way from a click log to training batches."""

import numpy as np
import pytest
from program import read, run
from trees import leaves_of

COMMANDS = """\
import mock.dat --user 1 --item 2 --category 3 --time 5 -o events.h5
tree build events.h5 --method category -o tree.h5
windows events.h5 --history 69 --min-history 5 -o examples.h5
sample examples.h5:/target --tree tree.h5 --negatives 4 -o samples.h5
tree map examples.h5:/history --tree tree.h5 -o history.h5"""


@pytest.fixture(params=["made up", "XDL's"])
def log(request, tmp_path):
    """The user, item and time of each row of mock.dat, a log in Taobao's format."""
    if request.param == "XDL's":
        (tmp_path / "mock.dat").symlink_to(request.getfixturevalue("real_data") / "tdm" / "xdl" / "mock.dat")
    else:
        rows = np.random.default_rng(0).integers(1, [30, 400, 900], (2000, 3))
        lines = [f"{user},{item * 11},{item % 13},pv,{1511540000 + time}\n" for user, item, time in rows]
        (tmp_path / "mock.dat").write_text("".join(lines))
    return np.loadtxt("mock.dat", np.int64, delimiter=",", usecols=(0, 1, 4))


def test_five_commands_turn_a_log_into_training_batches(log):
    for command in COMMANDS.splitlines():
        run(*command.split())
    tree, samples, history = read("tree.h5"), read("samples.h5"), read("history.h5")
    leaves = leaves_of(tree)
    assert sorted(leaves) == np.unique(log[:, 1]).tolist()
    assert tree["weights"][0] == len(log)

    targets, histories = [], []
    for user in np.unique(log[:, 0]):
        events = log[log[:, 0] == user]
        clicked = [leaves[item] for item in events[np.argsort(events[:, 2], kind="stable"), 1]]
        targets += clicked[5:]
        histories += [clicked[max(0, at - 69) : at] for at in range(5, len(clicked))]
    assert samples["out"][:, samples["column_label"] == 1][:, -1].tolist() == targets
    assert [part.tolist() for part in np.split(history["values"], history["offsets_0"][1:-1])] == histories
