"""`sample`: the kernels on one thread, and from file to file on two cores."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import h5py
import numpy as np
from harness import AtLeast, Bench, Kernel, Peer, Program, Within, Work, digest, treeslice
from results import Row, Target, Timing

XDL = [*range(1, 16), 17, 19, 22, 25, 30, 76, 200]
BATCH_SLOTS = 1 << 17  # of one call, on either side


@dataclass(frozen=True)
class Case:
    """A tree, and the negatives in each of its layers."""

    tree: str
    negatives: list[int]

    @property
    def width(self) -> int:
        return sum(self.negatives) + len(self.negatives)

    @property
    def batch(self) -> int:
        return max(1, BATCH_SLOTS // self.width // 16) * 16

    @property
    def counts(self) -> str:
        return ",".join(map(str, self.negatives))

    def check(self, out: Any, labels: Any, mask: Any) -> int:
        """The streams differ, so each side's negatives are checked, and everything else is compared."""
        with h5py.File(self.tree) as tree:
            layers = np.split(tree["layer"][()], tree["layer_offset"][1:-1])
        starts = np.cumsum([0, *(count + 1 for count in self.negatives)])[:-1]
        for ids, slots in zip(layers, np.split(out, starts[1:], axis=1), strict=True):
            drawn = np.sort(slots[slots[:, 0] != 0])
            assert np.isin(drawn, ids).all()
            assert np.diff(drawn).all()
        return digest(out[:, starts], labels, mask)

    def check_arrays(self, arrays: Sequence[Any]) -> int:
        return self.check(*map(np.asarray, arrays))

    def check_dump(self, report: dict[str, Any]) -> int:
        return self.check(*np.fromfile(report["dump"], np.int32).reshape(3, -1, self.width))

    def check_file(self, path: str) -> tuple[int, int]:
        with h5py.File(path) as file:
            return len(file["out"]), self.check(*(file[name][::50] for name in ("out", "labels", "mask")))


def fitted(tree: str, negatives: Sequence[int]) -> Case:
    with h5py.File(tree) as file:
        sizes = np.diff(file["layer_offset"]).tolist()
    counts = [*negatives[: len(sizes) - 1], negatives[-1]]
    return Case(tree, [min(count, size - 1) for count, size in zip(counts, sizes, strict=True)])


def load_paddle(case: Case) -> Callable[[Any], Any]:
    """Returns Paddle's operator with its tree loaded, giving three int32 tensors for an array of items."""
    import paddle

    with h5py.File(case.tree) as tree:
        travel, layer = paddle.to_tensor(tree["travel"][()]), paddle.to_tensor(tree["layer"][()][:, None])
        offsets = tree["layer_offset"][()].tolist()
    int32 = 2
    return lambda items: paddle._C_ops.tdm_sampler(
        paddle.to_tensor(items[:, None]), travel, layer, True, case.negatives, offsets, 1, int32
    )


def read_items(count: int | None = None) -> Any:
    with h5py.File("items.h5") as file:
        return file["items"][:count].astype(np.int32)


def paddle_kernel(case: Case, count: int) -> Work:
    sampler, items = load_paddle(case), read_items(count)

    def work() -> Any:
        for first in range(case.batch, count, case.batch):
            sampler(items[first : first + case.batch])
        return sampler(items[: case.batch])

    return work


def paddle_files(case: Case) -> Work:
    import paddle  # noqa: F401 - imported outside the timing

    def work() -> None:
        sampler, items = load_paddle(case), read_items()
        with h5py.File("paddle.h5", "w") as file:
            file["items"] = items.astype(np.int64)
            types = {"out": np.int32, "labels": np.uint8, "mask": np.uint8}
            datasets = [file.create_dataset(name, (len(items), case.width), kind) for name, kind in types.items()]
            for first in range(0, len(items), 8 * case.batch):
                rows = slice(first, first + 8 * case.batch)
                for dataset, tensor in zip(datasets, sampler(items[rows]), strict=True):
                    dataset[rows] = tensor.numpy().astype(dataset.dtype, copy=False)

    return work


def plain_write(size: int) -> Work:
    block = memoryview(os.urandom(2 << 20))

    def work() -> None:
        with open("plain.bin", "wb") as file:
            file.writelines(block[: size - written] for written in range(0, size, len(block)))

    return work


def generate_items(case: Case, count: int, path: str = "items.h5") -> None:
    with h5py.File(case.tree) as tree:
        items = len(tree["travel"])
    treeslice("generate", "items", "--count", count, "--items", items, "-o", path, "--force")


def kernel(bench: Bench, case: Case, items: str = "items.h5") -> Kernel:
    """Also makes its items. Two cases in one race need two files of them."""
    count = bench.size(50_000_000, quick=5_000_000) // case.width
    generate_items(case, count, items)
    arguments = [case.tree, items, case.counts, case.batch, f"{items}.dump"]
    return Kernel("sample", arguments, summary=case.check_dump, amount=count * case.width)


def instruction_sets() -> list[str]:
    with open("/proc/cpuinfo") as processors:
        flags = processors.read().split()
    return [name for name, flag in (("avx512", "avx512vl"), ("avx2", "avx2")) if flag in flags] + ["portable"]


def race_kernels(bench: Bench, work: str, case: Case, *, published: bool) -> float:
    """Returns the best instruction set's time for a slot."""
    ours, names = kernel(bench, case), instruction_sets()
    count = bench.size(5_000_000, quick=1_000_000) // case.width
    peer = Peer("Paddle", paddle_kernel, [case, count], summary=case.check_arrays, amount=count * case.width)
    sides = [replace(ours, name=f"treeslice, {name}", env={"TREESLICE_ISA": name}) for name in names]
    measured = bench.measure([*sides, peer])
    assert len({summary for timing, summary in measured if not timing.missing}) == 1, f"{work}: the sides disagree"
    *timings, paddle = (timing for timing, _ in measured)
    for name, timing in zip(names, timings, strict=True):
        target: Target = AtLeast(5 if name == "portable" else 50)
        rival = paddle
        if name == "avx2" and names[0] == "avx512":
            rival, target = timings[0], Within(2)
        bench.add(Row(f"{work}, {name}", timing, rival, target, "slot", published and name == names[0]))
    if names[0] == "avx2":
        absent = Timing("treeslice, avx512", missing="not on this processor")
        bench.add(Row(f"{work}, avx2", timings[0], absent, Within(2), "slot"))
    return timings[0].median / timings[0].amount


def write_uneven_tree() -> None:
    """Cuts up to half the layers off the end of each path."""
    with h5py.File("tree.h5") as even, h5py.File("uneven.h5", "w") as uneven:
        travel = even["travel"][()]
        layers = travel.shape[1]
        depths = np.random.default_rng(0).integers(layers // 2, layers + 1, (len(travel), 1))
        uneven.update(travel=travel * (np.arange(layers) < depths), layer=even["layer"][()])
        uneven["layer_offset"] = even["layer_offset"][()]


def race_cliffs(bench: Bench, items: int, best_case: Case) -> None:
    treeslice("generate", "tree", "--items", items, "--scattered", "-o", "scattered.h5")
    treeslice("generate", "tree", "--items", 4096, "-o", "small.h5")
    write_uneven_tree()
    cases = {
        "scattered ids": fitted("scattered.h5", XDL),
        "uneven depth": fitted("uneven.h5", XDL),
        "nearly whole layers drawn": fitted("small.h5", [2**layer * 31 // 32 for layer in range(1, 13)]),
    }
    best = replace(kernel(bench, best_case, "best-items.h5"), name="its best case")
    for name, case in cases.items():
        work, ours = f"Sampler kernel, {name}", kernel(bench, case)
        (timing, _), (best_timing, _) = bench.measure([ours, best])
        bench.add(Row(work, timing, best_timing, Within(3), "slot"))
        if name == "scattered ids":
            bench.race(work, ours, [replace(ours, name="only its look-ups", env={"LOOK_UPS_ONLY": "1"})], unit="slot")


def race_files(bench: Bench, case: Case, count: int, *, with_paddle: bool) -> None:
    work = f"`sample`, file to file, two cores, {count // 1000:,} k items, XDL's negatives"
    if not bench.wants(work):
        return
    generate_items(case, count)
    arguments = ["sample", "items.h5", "--tree", case.tree, "--negatives", case.counts]
    ours = Program(arguments, threads=2, summary=case.check_file)
    if with_paddle:
        peer = Peer("Paddle + h5py", paddle_files, [case], threads=2, output="paddle.h5", summary=case.check_file)
        bench.race(work, ours, [peer], AtLeast(25), repeats=3, published=True)
    sized = replace(ours, summary=os.path.getsize)
    ((_, size),) = bench.measure([sized], repeats=1)
    plain = Peer("plain writes", plain_write, [size], output="plain.bin", summary=os.path.getsize)
    bench.race(work, sized, [plain], Within(1.3))


def races(bench: Bench) -> None:
    items = bench.size(4_162_024, quick=250_000)  # Taobao's
    treeslice("generate", "tree", "--items", items, "-o", "tree.h5")
    timed = []
    for name, negatives in {"2": [2] * 22, "6": [6] * 22, "XDL's": XDL}.items():
        work = f"Sampler kernel, {items / 1e6:.2g} M items, {name} negatives"
        if bench.wants(work):
            case = fitted("tree.h5", negatives)
            timed.append((race_kernels(bench, work, case, published=name == "6"), case))
    if timed and bench.wants("Sampler kernel"):
        race_cliffs(bench, items, min(timed, key=lambda pair: pair[0])[1])
    race_files(bench, fitted("tree.h5", XDL), bench.size(200_000, quick=20_000), with_paddle=True)
    if not bench.quick:  # enough items that loading the tree matters little, and too many for Paddle
        race_files(bench, fitted("tree.h5", XDL), 1_000_000, with_paddle=False)
