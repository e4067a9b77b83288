# Runs tests/peers, which compares with Paddle, PyTorch, AnnData and others. Arguments go to pytest.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages python3-venv python3-dev iproute2
need_environment peers || fail "some of scripts/requirements/peers.txt would not install"
need_environment paddle2 || fail "some of scripts/requirements/paddle2.txt would not install"
need_torch || fail "PyTorch would not install"
configure build -DTREESLICE_PYTHON=ON
compile build treeslice python_module

use_local_mpi
export TREESLICE_NO_SKIPS=1
TREESLICE=$ROOT/build/treeslice exec "$ENVIRONMENTS/peers/bin/python" -m pytest --quiet -o testpaths=tests/peers "$@"
