# Runs tests/cluster, which starts a two-node Slurm, in namespaces of its own: the network there has only loopback,
# and every daemon ends with the tests. Arguments go to pytest.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages python3-venv slurmctld slurmd slurm-client iproute2 tini
need_environment tools
configure build
compile build treeslice

isolate=(unshare --net --pid --fork --kill-child --mount-proc)
((EUID == 0)) || isolate+=(--map-current-user --keep-caps)
"${isolate[@]}" true || fail "this system does not let $(id -un) make network and process namespaces"

say "Cluster tests"
PATH=$PATH:/usr/sbin TREESLICE=$ROOT/build/treeslice \
    "${isolate[@]}" tini -- "$TOOLS/python" -m pytest --quiet tests/cluster "$@"
