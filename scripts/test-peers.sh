# Runs tests/peers, which compares with Paddle, PyTorch, AnnData and others. Arguments go to pytest.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages python3-venv
need_peers
need_environment paddle2 || say "Paddle 2 would not install, so the checks with its TreeIndex will be skipped"
configure build
compile build treeslice

use_local_mpi
TREESLICE=$ROOT/build/treeslice exec "$ENVIRONMENTS/peers/bin/python" -m pytest --quiet -o testpaths=tests/peers "$@"
