# Sets up the peers and runs the races. Arguments go to tests/bench/main.py.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# PyPI's PyTorch for Linux brings gigabytes of CUDA; conda-forge has a build for processors alone.
need_torch() {
    [[ -x $ENVIRONMENTS/torch/bin/python ]] && return
    command -v micromamba >/dev/null || return
    say "Installing PyTorch in $ENVIRONMENTS/torch"
    micromamba create --yes --quiet --prefix "$ENVIRONMENTS/torch" --channel conda-forge \
        python=3.11 pytorch-cpu numpy h5py
}

need_packages "${TEST_PACKAGES[@]}"
need_environment tools
if [[ " $* " != *" --help "* ]]; then
    need_environment peers || say "Some peers would not install; their rows will say so"
    need_torch || say "PyTorch needs micromamba and conda-forge; its rows will say that it is missing"
    configure build -DTREESLICE_TESTS=ON
    compile build
fi
use_local_mpi
TREESLICE=$ROOT/build/treeslice exec "$TOOLS/python" tests/bench/main.py "$@"
