# Builds the program and runs the main job in build/demo.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2119
need_packages
configure build
compile build treeslice

rm -rf build/demo
mkdir build/demo
cd build/demo
PATH=$ROOT/build:$PATH main_job

say "The program is build/treeslice, and the files are in build/demo/"
