# Runs the CUnit suites, then the real program and the Python package under pytest. Arguments go to pytest.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

folder=build
options=(-DTREESLICE_TESTS=ON "-DTREESLICE_DATA=$TREESLICE_DATA")
if [[ ${1-} == --sanitize ]]; then
    shift
    # Its counts past 2^31 take minutes under the sanitizers.
    set -- --deselect tests/system/test_large.py "$@"
    folder=build-sanitize
    options+=(-DTREESLICE_SANITIZE=ON -DCMAKE_BUILD_TYPE=Release "-DCMAKE_C_FLAGS_RELEASE=-O1")
    export UBSAN_OPTIONS=print_stacktrace=1
    # Status 1 means bad input, so a sanitizer's finding needs a status of its own.
    export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
    UBSAN_OPTIONS+=:exitcode=99
    # Open MPI leaks from plugins that it has unloaded, which no suppression can name. Plain runs keep the check.
    export OMPI_MCA_mca_base_env_list=LSAN_OPTIONS=detect_leaks=0
    # A Python that was built without the sanitizers cannot load a module that has them.
    set -- -o testpaths=tests/system "$@"
else
    options+=(-DTREESLICE_PYTHON=ON)
fi

need_packages "${TEST_PACKAGES[@]}"
need_environment tools
configure "$folder" "${options[@]}"
compile "$folder"
use_local_mpi

say "Unit tests"
ctest --test-dir "$folder" --output-on-failure --no-tests=error --parallel "$(nproc)"

say "System tests, and those of the Python package"
TREESLICE=$ROOT/$folder/treeslice "$TOOLS/python" -m pytest --quiet --numprocesses auto --maxprocesses 4 "$@"
