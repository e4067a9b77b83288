# Bash completion for treeslice. Commands, options and choices are read from the program's own --help.
# Where nothing is offered here, bash falls back to file names.

_treeslice() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3
    local commands command offers
    COMPREPLY=()

    # Bash splits --io=root into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    commands=$("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z]+( [a-z]+)?)  .*/\1/p')
    command=$(grep -Fx -m 1 -e "${COMP_WORDS[1]}" -e "${COMP_WORDS[*]:1:2}" <<<"$commands")

    # shellcheck disable=SC2086 # a command may be two words
    if ((COMP_CWORD == 1)); then
        offers="$(cut -d ' ' -f 1 <<<"$commands" | uniq) --help --version"
    elif ((COMP_CWORD == 2)) && [[ $command != "$previous" ]]; then
        offers=$(awk -v family="$previous" '$1 == family { print $2 }' <<<"$commands")
    elif [[ -n $command && $word == -* ]]; then
        offers=$("$program" $command --help | sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p')
    elif [[ -n $command && $previous =~ ^--[a-z0-9-]+$ ]]; then
        offers=$("$program" $command --help | sed -nE "s/^ {6}$previous=([a-z0-9|-]+)( .*)?\$/\\1/p" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${offers-}" -- "$word")
}

complete -o default -F _treeslice treeslice
