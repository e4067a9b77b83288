# Sets up the peers and runs the races. Arguments go to tests/bench/main.py.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages "${TEST_PACKAGES[@]}"
need_environment tools
if [[ " $* " != *" --help "* ]]; then
    need_environment peers || say "Some peers would not install, and will be reported missing"
    need_torch || say "PyTorch would not install, and will be reported missing"
    configure build -DTREESLICE_TESTS=ON -DTREESLICE_PYTHON=ON
    compile build
fi
use_local_mpi
TREESLICE=$ROOT/build/treeslice exec "$TOOLS/python" tests/bench/main.py "$@"
