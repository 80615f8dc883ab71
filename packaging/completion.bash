# shellcheck shell=bash
# Completion for examplectl and exampled. Commands, options and the kinds of their arguments come
# from --help, and names from the daemon.

# Offers those lines of standard input that start with $word.
_exampled_offer() {
  local candidate
  while IFS= read -r candidate; do
    if [[ $candidate == "$word"* ]]; then COMPREPLY+=("$candidate"); fi
  done
}

# Offers the first column of a command's table. A stuck daemon must not hang the shell.
_exampled_offer_listed() {
  _exampled_offer < <(timeout 2 "${call[0]}" ${socket:+--socket "$socket"} "$@" </dev/null \
    2>/dev/null | awk 'NR > 1 { print $1 }')
}

# Offers values for a placeholder in the help, such as FILE.
_exampled_offer_values() {
  case ${call[1]:-}:$1 in
  *:COLLECTION*) _exampled_offer_listed list ;;
  *:--cursor | cursor:NAME) _exampled_offer_listed cursor list "${arguments[0]:-}" ;;
  worker:NAME) _exampled_offer_listed worker list ;;
  *:DIR) compopt -o dirnames 2>/dev/null ;;
  *:FILE* | *:PATH*) compopt -o default 2>/dev/null ;;
  esac
}

_exampled_commands() { sed -n '/^Commands:$/,/^$/s/^  \([a-z][^ ]*\).*/\1/p' <<<"$help"; }

# Prints each option, with its placeholder if it takes a value. The program's own go anywhere.
_exampled_options() {
  sed -nE 's/^  (-.,)?(--[a-z0-9-]+( [A-Z][^ a-z]*)?)( .*)?$/\2/p' <<<"$help"$'\n'"$program_help"
}

_exampled() {
  local call=("${1/#\~\//$HOME/}") word=$2 arguments=() socket='' option='' placeholder=''
  local help program_help typed usage
  COMPREPLY=()
  program_help=$("${call[@]}" --help 2>/dev/null) || return 0
  help=$program_help

  for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ -n $placeholder ]]; then
      # Bash makes three words of --option=value.
      [[ $typed == = ]] && continue
      [[ $option == --socket ]] && socket=${typed/#\~\//$HOME/}
      placeholder=
    elif [[ $typed == --* ]]; then
      option=$typed
      placeholder=$(_exampled_options | awk -v name="$option" '$1 == name { print $2; exit }')
    elif _exampled_commands | grep -qxF -- "$typed"; then
      call+=("$typed")
      help=$("${call[@]}" --help 2>/dev/null)
    else
      arguments+=("$typed")
    fi
  done

  if [[ -n $placeholder ]]; then
    [[ $option == --cursor ]] && placeholder=$option
    _exampled_offer_values "$placeholder"
  elif [[ $word == -* ]]; then
    _exampled_offer < <(_exampled_options | cut -d' ' -f1 | sort -u)
  elif [[ -n $(_exampled_commands) ]]; then
    _exampled_offer < <(_exampled_commands)
  else
    read -ra usage < <(sed -n 's/^Usage: .*\[OPTIONS\]//p' <<<"$help" | tr -d '[]')
    placeholder=${usage[${#arguments[@]}]:-}
    [[ -z $placeholder && ${usage[*]} == *... ]] && placeholder=${usage[-1]}
    _exampled_offer_values "$placeholder"
  fi
  return 0
}

complete -F _exampled examplectl exampled
