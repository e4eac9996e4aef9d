# Completes dsverify's commands and flags from its own help, and paths otherwise.
# shellcheck shell=bash

_dsverify() {
  local word=${COMP_WORDS[COMP_CWORD]} choices i
  for ((i = 1; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} != -- ]] || return 0
  done
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --hash) choices="sha256 xxh3" ;;
    --progress) choices="auto always never" ;;
    --dtype) choices="uint8 float16 float32" ;;
    --shard) choices=auto ;;
    *)
      if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')
      elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p')
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _dsverify dsverify
