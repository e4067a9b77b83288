# Builds a .deb, unpacks it outside the checkout and runs the main job from there. Nothing is installed.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_packages dpkg-dev file
configure build
compile build treeslice manual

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

say "Built $package"
