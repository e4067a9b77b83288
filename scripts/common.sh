# What the tasks of ./run share: system packages, build folders and Python environments.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

ROOT=$PWD
ENVIRONMENTS=${XDG_CACHE_HOME:-$HOME/.cache}/treeslice
TOOLS=$ENVIRONMENTS/tools/bin
export TREESLICE_DATA=${TREESLICE_DATA:-$ROOT/../shared/data}

BUILD_PACKAGES=(
    gcc libc6-dev make cmake pkg-config libopenmpi-dev openmpi-bin libhdf5-openmpi-dev
    libdeflate-dev libisal-dev zlib1g-dev liblzf-dev libzstd-dev
    libjansson-dev libzip-dev libprotobuf-c-dev protobuf-c-compiler
)
TEST_PACKAGES=(libcunit1-dev librandom123-dev libsimde-dev hdf5-tools python3-venv python3-dev g++ strace time)
CLANG_PACKAGES=(clang libomp-dev)

say() {
    printf '\n==> %s\n' "$*" >&2
}

fail() {
    printf 'run: %s\n' "$*" >&2
    exit 1
}

# Installs the missing ones of these Debian packages, and of those that the build needs. With TREESLICE_NO_INSTALL set,
# or on another system, it leaves that to the user: CMake then names each library that it cannot find.
need_packages() {
    local wanted=("${BUILD_PACKAGES[@]}" "$@") missing=() package
    if [[ -n ${TREESLICE_NO_INSTALL-} ]] || ! command -v apt-get >/dev/null; then
        say "Installing nothing. Debian's names for what this needs: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            fail "there is no sudo. As root, run: apt-get install ${missing[*]}" \
                $'\n'"If these come from elsewhere, such as a cluster's modules, set TREESLICE_NO_INSTALL=1."
        apt=(sudo "${apt[@]}")
    fi
    say "Installing ${missing[*]}"
    "${apt[@]}" update
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    cmake -S . -B "$1" --log-level=WARNING "${@:2}"
}

# compile FOLDER [TARGET...]
compile() {
    local folder=$1
    shift
    say "Building ${*:-everything} in $folder/"
    cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${1:+--target "$@"}
}

# Makes the virtual environment NAME hold scripts/requirements/NAME.txt. Returns 1 if some line would not install,
# having installed the others.
need_environment() {
    local folder=$ENVIRONMENTS/$1 list=$ROOT/scripts/requirements/$1.txt status=0 requirement
    local install=("$folder/bin/python" -m pip install --quiet --disable-pip-version-check)
    cmp -s "$list" "$folder/installed.txt" && [[ -x $folder/bin/python ]] && return
    say "Installing Python packages in $folder"
    [[ -x $folder/bin/python ]] || python3 -m venv --clear "$folder" || return
    if ! "${install[@]}" --requirement "$list"; then
        while read -r requirement; do
            "${install[@]}" "$requirement" || status=1
        done < <(grep -v '^#' "$list")
    fi
    ((status == 0)) && cp "$list" "$folder/installed.txt"
}

# PyPI's PyTorch for Linux brings gigabytes of CUDA; conda-forge has a build for processors alone. So PyPI serves
# only a machine without micromamba, or an environment that it began.
need_torch() {
    [[ -d $ENVIRONMENTS/torch/conda-meta && -x $ENVIRONMENTS/torch/bin/python ]] && return
    if [[ -f $ENVIRONMENTS/torch/pyvenv.cfg ]] || ! command -v micromamba >/dev/null; then
        need_environment torch
        return
    fi
    say "Installing PyTorch in $ENVIRONMENTS/torch"
    micromamba create --yes --quiet --prefix "$ENVIRONMENTS/torch" --channel conda-forge \
        python=3.11 pytorch-cpu numpy h5py
}

# Lets mpirun start on this machine alone, as root too, and however few cores it has.
use_local_mpi() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    # Open MPI looks for ssh even when every rank is local.
    export OMPI_MCA_plm_rsh_agent=false
}

# Prints a command as a user would type it, and runs it.
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

# Slices a generated tensor and draws samples for it on two ranks, in the current folder, with the treeslice on PATH.
main_job() {
    use_local_mpi
    local launch=(mpirun -n 2 --bind-to none)
    show treeslice generate tensor --shape 10000,30,50000 --nnz 200000 --skew 1 -o clicks.h5
    show treeslice generate tree --items 50000 -o tree.h5
    show "${launch[@]}" treeslice slice clicks.h5 --select :,0:7,: -o week.h5
    show "${launch[@]}" treeslice sample clicks.h5 --select :,0:7,: --tree tree.h5 --negatives 4 --seed 1 -o samples.h5
    show treeslice info week.h5
    show treeslice info samples.h5
    show treeslice verify samples.h5 --tree tree.h5
}
