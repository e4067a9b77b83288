# Builds the program and its manual page. Arguments go to CMake.
# shellcheck shell=bash source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2119
need_packages
configure build "$@"
compile build treeslice manual
