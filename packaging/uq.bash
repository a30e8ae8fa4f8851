# Bash completion for uq. It reads the commands and flags from `uq --help`, so it never falls behind them.
_uq() {
  local uq=$1 word=$2 before=$3 command=${COMP_WORDS[1]} choices
  if [ "$COMP_CWORD" = 1 ] && [[ $word != -* ]]; then
    choices=$("$uq" --help | sed -n '/^S[uU][bB][cC]/,$ s/^  \([a-z]\+\) .*/\1/p')
  elif [ "$COMP_CWORD" = 1 ]; then
    choices="--help --version"
  elif [[ $word == -* ]]; then
    choices=$("$uq" "$command" --help 2>/dev/null | sed -n 's/^ \{1,10\}\(-[a-z], *\)\?\(--[a-z-]\+\).*/\2/p')
  elif [ "$before" = --decimal ]; then
    choices="point comma"
  elif [ "$command" = new ] && [ "$COMP_CWORD" = 2 ]; then
    choices=$("$uq" new | sed -n '2,$ s/^  \([a-z0-9_]\+\).*/\1/p')
  else
    return # The shell completes file names.
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _uq uq
