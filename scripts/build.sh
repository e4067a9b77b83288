# Builds the program and its manual page. Arguments go to CMake, and then all that they turn on is built too.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2119
need_packages
configure build "$@"
if (($#)); then
    compile build
else
    compile build treeslice manual
fi
