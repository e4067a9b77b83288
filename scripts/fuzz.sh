# Runs each libFuzzer target in tests/fuzz from its seeds: for SECONDS each, or else briefly and from a fixed seed.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# libFuzzer learns from compared addresses too, so a seed repeats a run only if those stay put.
launch=(setarch --addr-no-randomize)
effort=(-seed=1 -runs=10000 -reload=0)
if [[ ${1-} =~ ^[1-9][0-9]*$ ]]; then
    launch=()
    effort=("-max_total_time=$1")
    shift
fi

names=("$@")
((${#names[@]})) || mapfile -t names < <(basename --suffix=.c tests/fuzz/*.c)
for name in "${names[@]}"; do
    [[ -f tests/fuzz/$name.c ]] || fail "there is no tests/fuzz/$name.c. Usage: ./run fuzz [SECONDS] [NAME...]"
done

need_packages "${CLANG_PACKAGES[@]}" libclang-rt-dev
# Optimising the unrolled kernels together with their instrumentation would take minutes.
configure build-fuzz -DCMAKE_C_COMPILER=clang -DTREESLICE_FUZZ=ON -DTREESLICE_SANITIZE=ON -DCMAKE_C_FLAGS_RELEASE=-O0
compile build-fuzz "${names[@]/#/fuzz_}"

cd build-fuzz
for name in "${names[@]}"; do
    say "Fuzzing $name"
    rm -rf "corpus/$name"
    mkdir -p "corpus/$name"
    # Inputs are tiny, so a large allocation means that a declared size was believed.
    if ! OMP_NUM_THREADS=1 "${launch[@]}" "./fuzz_$name" "${effort[@]}" -max_len=2048 -timeout=60 -malloc_limit_mb=512 \
        "-artifact_prefix=$PWD/$name-" "corpus/$name" "$ROOT/tests/fuzz/seeds/$name" 2>"$name.log"; then
        tail -n 60 "$name.log" >&2
        fail "fuzz_$name failed; pass it the input named above to see that again"
    fi
    grep DONE "$name.log"
done
