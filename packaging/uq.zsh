#compdef uq
# Zsh completion for uq. It reads the commands and flags from `uq --help`, so it never falls behind them.
local uq=$words[1]
local -a choices
if (( CURRENT == 2 )); then
  choices=(${(f)"$($uq --help | sed -n '/^S[uU][bB][cC]/,$ s/^  \([a-z]\+\)  */\1:/p')"})
  _describe command choices
elif [[ $PREFIX == -* ]]; then
  compadd -- ${(f)"$($uq $words[2] --help 2>/dev/null | sed -n 's/^ \{1,10\}\(-[a-z], *\)\?\(--[a-z-]\+\).*/\2/p')"}
elif [[ $words[2] == new ]] && (( CURRENT == 3 )); then
  choices=(${(f)"$($uq new | sed -n '2,$ s/^  \([a-z0-9_]\+\)  */\1:/p')"})
  _describe example choices
else
  _files
fi
