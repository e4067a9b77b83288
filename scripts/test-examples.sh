# Runs the tutorial's scripts briefly, on generated data. Arguments go to pytest.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages python3-venv python3-dev
need_environment tools
need_torch || fail "PyTorch would not install"
configure build -DTREESLICE_PYTHON=ON
compile build python_module

export TREESLICE=$ROOT/build/treeslice TREESLICE_TORCH_PYTHON=$ENVIRONMENTS/torch/bin/python
exec "$TOOLS/python" -m pytest --quiet -o testpaths=tests/examples "$@"
