# Checks the files named, or every source file of the project.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages "${TEST_PACKAGES[@]}" "${CLANG_PACKAGES[@]}" clang-format clang-tidy shellcheck
need_environment tools

status=0
if (($#)); then
    files=("$@")
else
    mapfile -t files < <(find run .ci app core include io partition python examples packaging scripts slurm tests -type f | sort)
    say "Layout of the sources"
    "$TOOLS/python" scripts/check_includes.py || status=1
fi

# check PATTERN COMMAND... runs the command on the files whose names match, if there are any.
check() {
    local pattern=$1 chosen
    shift
    mapfile -t chosen < <(printf '%s\n' "${files[@]}" | grep -E "$pattern")
    ((${#chosen[@]})) || return 0
    say "${1##*/} on ${#chosen[@]} files"
    "$@" "${chosen[@]}" || status=1
}

# shellcheck disable=SC2317 # called through check
tidy() {
    configure build-lint -DCMAKE_C_COMPILER=clang -DTREESLICE_TESTS=ON -DTREESLICE_PYTHON=ON &&
        printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build-lint --quiet 2>&1 |
        sed '/^[0-9]* warnings\? generated/d'
}

check '\.[ch]$' clang-format --dry-run --Werror
check '(^|/)(run|treeslice-slurm)$|\.(sh|bash|sbatch)$' shellcheck --external-sources
check '\.pyi?$' "$TOOLS/ruff" format --check --quiet
check '\.pyi?$' "$TOOLS/ruff" check --quiet
check '^(examples|python|scripts|tests/bench)/.*\.pyi?$' "$TOOLS/mypy"
check '\.c$' tidy
exit "$status"
