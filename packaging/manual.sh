# manual.sh PROGRAM PAGE writes the manual page from the program's --help, so that the two cannot disagree.
# shellcheck shell=bash
set -euo pipefail
shopt -s inherit_errexit
program=$1

# Prints the help with each option's wrapped lines joined. The build may itself run inside a Slurm step.
help() {
    "$program" "$@" | sed -zE 's/\n {20,}/ /g'
}

# shellcheck disable=SC2016 # the backquotes are the help's own
escape() {
    sed -E -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./' -e 's/`([^`]*)`/\\fB\1\\fR/g'
}

# Turns a command's help, cut down to the options under one of its headings, into tagged paragraphs.
options_under() {
    sed -nE "/^ $1:/,/^ ?[A-Z]/p" | escape | sed -nE 's/^  +((\\-., )?\\-\\-[^ ]+) +(.*)/.TP\n.B \1\n\3/p'
}

describe() {
    local text
    text=$(help "$@" --help)
    printf '.SS "%s"\n' "$*"
    escape <<<"$text" | sed -nE -e '1s/^Usage: /.B /p' -e '2s/^/.PP\n/p'
    options_under Options <<<"$text"
    printf '.PP\nExample:\n.EX\n'
    sed '1,/^Example:/d' <<<"$text" | escape
    printf '.EE\n'
}

overview=$(help --help)
mapfile -t commands < <(sed -nE 's/^  ([a-z]+( [a-z]+)?)  .*/\1/p' <<<"$overview")

page=$(
    printf '.TH TREESLICE 1 "" "%s" "User Commands"\n.ad l\n.nh\n' "$(help --version)"
    printf '.SH NAME\ntreeslice \\- slice sparse tensors and draw samples for tree-based recommenders\n'
    escape <<<"$overview" | sed -nE \
        -e '1s/^Usage: /.SH SYNOPSIS\n.B /p' \
        -e '2s/^/.SH DESCRIPTION\n/p' \
        -e '/^An INPUT/,/^$/{s/^An INPUT/.PP\n&/;/./p}'
    printf '.SH COMMANDS\n'
    for command in "${commands[@]}"; do
        # shellcheck disable=SC2086 # a command may be two words
        describe $command
    done
    printf '.SH OPTIONS\n.SS Commands that write a file\n'
    help slice --help | options_under Output
    printf '.SS Every command\n'
    help slice --help | options_under Running
    printf '.SH ENVIRONMENT\n.TP\n.B TREESLICE_ISA\nportable, avx2 or avx512: the kernels to use. Results do not depend on it.\n'
    printf '.TP\n.B TREESLICE_ALONE\n1 has the effect of \\-\\-alone.\n'
    sed -n 's/^Exit status: /.SH EXIT STATUS\n/p' <<<"$overview"
    printf '.SH SEE ALSO\n.BR mpirun (1),\n.BR sbatch (1),\nand the pages in share/doc/treeslice.\n'
)
printf '%s\n' "$page" >"$2"
