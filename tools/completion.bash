# shellcheck shell=bash
# Completion for tagprof and tagprof-report. The commands and options come from their --help.

_tagprof() {
    local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]} choices='' i
    local command=("${COMP_WORDS[0]}")

    if [[ ${command[0]} != *-report ]] && ((COMP_CWORD > 1)); then
        command+=("${COMP_WORDS[1]}")
    fi
    if [[ ${command[-1]} == db ]] && ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[2]} != -* ]]; then
        command+=("${COMP_WORDS[2]}")
    fi
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]] && declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
            return
        fi
    done

    if [[ $last == -p || $last == --pid ]]; then
        choices=$(cd /proc && echo [0-9]*)
    elif [[ $last == --format || $last == --by ]]; then
        # The message about a wrong value lists the right ones.
        choices=$("${command[@]}" "$last" '?' 2>&1 | sed -n 's/.*there are: //p' | tr -d ,)
    elif [[ $word == -* ]]; then
        choices=$("${command[@]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u)
    elif [[ ${command[-1]} != *report && (${#command[@]} == 1 || ${command[-1]} == "$last") ]]; then
        choices=$("${command[@]}" --help 2>/dev/null | sed -nE '/^Commands/,/^$/s/^  ([a-z]+) .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _tagprof tagprof tagprof-report
