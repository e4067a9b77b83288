# Builds a .deb, an sdist and a wheel, and uses each outside the checkout. Nothing is installed for good.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages dpkg-dev file python3-venv python3-dev
need_environment tools
configure build
compile build treeslice manual library

say "Packaging"
rm -f build/treeslice_*.deb
(cd build && cpack)
package=$(echo "$ROOT"/build/treeslice_*.deb)
dpkg-deb --field "$package" Package Version Depends

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
dpkg-deb --extract "$package" "$folder"
cd "$folder"
ls usr/bin/treeslice{,-slurm} usr/share/{man/man1/treeslice.1*,bash-completion/completions/treeslice,treeslice/slurm/*}
ls usr/share/doc/treeslice/{README.md,CHANGELOG.md,docs/running.md}
PATH=$folder/usr/bin:$PATH main_job

say "Building the C example against the package"
read -ra flags <<<"$(PKG_CONFIG_PATH=$(dirname "$(find "$folder/usr" -name treeslice.pc)") pkg-config --cflags --libs --static treeslice)"
show cc -static usr/share/doc/treeslice/examples/batches.c "${flags[@]}" -o batches
show ./batches

say "Building the sdist, and the wheel from it"
rm -rf "$ROOT/build/dist"
"$TOOLS/python" -m build --outdir "$ROOT/build/dist" "$ROOT" >build.log 2>&1 || fail "$(tail -n 40 build.log)"
python3 -m venv fresh
fresh/bin/python -m pip install --quiet --disable-pip-version-check "$ROOT"/build/dist/treeslice-*-cp311-abi3-*.whl
show usr/bin/treeslice generate log --rows 20000 -o clicks.csv
show usr/bin/treeslice import clicks.csv --user 1 --item 2 --category 3 --time 5 -o events.h5
show fresh/bin/python -I "$ROOT/packaging/round.py"
show usr/bin/treeslice verify trained.h5

say "Built $package" "$ROOT"/build/dist/*
