# Bash completion for clyoke. All that it offers is read from the program's own help and listings.
# What the user typed is passed on only in quotes, and never to `eval` or `compgen`, which expand it.
# The helpers work on the local variables of their callers.

# Splits $1 into `words` by the shell's rules for quotes, since COMP_WORDS keeps the quotes and is
# also cut at each = and colon. `quote` is left as the quote that is still open.
_clyoke_split() {
  local rest=$1 letter word='' has_word=''
  words=() quote=''
  while [[ $rest ]]; do
    letter=${rest:0:1} rest=${rest:1}
    if [[ -z $quote && $letter == [[:space:]] ]]; then
      [[ $has_word ]] && words+=("$word")
      word='' has_word=''
      continue
    fi
    has_word=yes
    if [[ $letter == "$quote" ]]; then
      quote=''
    elif [[ -z $quote && $letter == [\'\"] ]]; then
      quote=$letter
    elif [[ $letter == \\ && (-z $quote || ($quote == \" && $rest == [\"\\\$\`]*)) ]]; then
      word+=${rest:0:1} rest=${rest:1}
    else
      word+=$letter
    fi
  done
  words+=("$word")
}

_clyoke_ask() {
  "${words[0]/#\~\//"$HOME"/}" "$@" </dev/null 2>/dev/null
}

# Offers those of its arguments that begin with `typed`, which is the last word after its `lead`.
_clyoke_offer() {
  local candidate
  for candidate; do
    [[ $candidate == "$typed"* ]] && offers+=("$lead$candidate")
  done
}

# Moves the start of `typed` to `lead`, as far as the regular expression $1 matches.
_clyoke_pass() {
  [[ $typed =~ $1 ]] || return
  lead+=${BASH_REMATCH[0]} typed=${typed:${#BASH_REMATCH[0]}}
}

# Offers folders, and the files whose paths match the regular expression $1.
_clyoke_offer_files() {
  local start=${typed/#\~\//"$HOME"/} path
  for path in "$start"*; do
    [[ -d $path || (-e $path && $path =~ $1) ]] || continue
    offers+=("$lead$typed${path:${#start}}")
    has_files=yes
  done
  # Bash itself completes after a variable, as in $DATA/.
  [[ $typed == *\$* ]] && compopt -o default
}

# Offers the first word of each indented line of the answer to `clyoke $1`.
_clyoke_offer_listed() {
  local line row='^  ([^ ]+)'
  while IFS= read -r line; do
    [[ $line =~ $row ]] && _clyoke_offer "${BASH_REMATCH[1]}"
  done < <(_clyoke_ask "$1")
}

# Fills `value_names` and `abouts` for each flag of the command.
_clyoke_read_flags() {
  local line flag row='^  (-[a-zA-Z],|   ) (--[a-z-]+) ?([^ ]*) *(.*)'
  while IFS= read -r line; do
    [[ $line =~ $row ]] || continue
    for flag in "${BASH_REMATCH[1]%,}" "${BASH_REMATCH[2]}"; do
      [[ $flag == -* ]] && value_names[$flag]=${BASH_REMATCH[3]} abouts[$flag]=${BASH_REMATCH[4]}
    done
  done < <(_clyoke_ask "${words[1]}" --help)
}

# Fills `operands`, `kernel` and `compiler_flags` from the finished words, and `flag` if the last word is its value.
_clyoke_read_words() {
  local word
  for word in "${words[@]:2:${#words[@]}-3}"; do
    if [[ $flag ]]; then
      [[ $flag == --kernel ]] && kernel=$word
      [[ $flag =~ ^(-D|-I|--define|--include)$ ]] && compiler_flags+=("$flag" "$word")
      flag=''
    elif [[ $word == --kernel=* ]]; then
      kernel=${word#*=}
    elif [[ $word == -[DI]?* ]]; then
      compiler_flags+=("$word")
    elif [[ $word != -?* ]]; then
      operands+=("$word")
    elif [[ ${value_names[$word]-} ]]; then
      flag=$word
    fi
  done
}

# Offers the job's NAME=, or after one the choices or files that it takes.
_clyoke_offer_job_values() {
  local line section='' name='' choices row='^  ([[:alnum:]_]+)  +(.*)'
  _clyoke_pass '^[[:alnum:]_]+=' && name=${BASH_REMATCH[0]%=}
  [[ $flag == --sweep ]] && _clyoke_pass '.*,'
  while IFS= read -r line; do
    [[ $line == [A-Z]*: ]] && section=$line
    [[ $section != Outputs: && $line =~ $row ]] || continue
    if [[ -z $name ]]; then
      _clyoke_offer "${BASH_REMATCH[1]}="
    elif [[ $name != "${BASH_REMATCH[1]}" ]]; then
      continue
    elif [[ $section == Inputs* ]]; then
      _clyoke_offer_files .
    else
      IFS='|' read -ra choices <<<"${BASH_REMATCH[2]%%[, ] *}"
      [[ ${choices[0]} == required || ${choices[0]} == 'default '* ]] && continue
      _clyoke_offer "${choices[@]}"
    fi
  done < <(_clyoke_ask run --help --kernel "$kernel" "${compiler_flags[@]}" \
    -- "${operands[0]/#\~\//"$HOME"/}")
}

# Offers the plain words that the flag's help begins with, as in "npy, csv or raw, whatever...".
_clyoke_offer_named_in_help() {
  local rest=${abouts[$flag]/ or /, } first='^([a-z]+), (.*)'
  while [[ $rest =~ $first ]]; do
    rest=${BASH_REMATCH[2]}
    _clyoke_offer "${BASH_REMATCH[1]}"
  done
}

_clyoke_offer_devices() {
  local id rest
  while IFS=' ' read -r id rest; do
    [[ $flag == --platform && $id == *:0 ]] && _clyoke_offer "${id%:0}"
    [[ $flag == --device && $id == *:* ]] && _clyoke_offer "$id"
  done < <(_clyoke_ask devices)
}

_clyoke_offer_flag_values() {
  case "$flag ${value_names[$flag]-}" in
    '--device '*) _clyoke_pass '.*,'; _clyoke_offer_named_in_help; _clyoke_offer_devices ;;
    '--platform '*) _clyoke_offer_devices ;;
    '--sweep '*) ((${#operands[@]})) && _clyoke_offer_job_values ;;
    *' FORMAT' | *' CHOICE') _clyoke_offer_named_in_help ;;
    *' OUTPUT') _clyoke_pass '^[[:alnum:]_]+='; _clyoke_offer_files . ;;
    *' DIR') _clyoke_offer_files '^$' ;;
    *' FILE') _clyoke_offer_files . ;;
  esac
}

_clyoke_offer_operands() {
  case "${words[1]} ${#operands[@]}" in
    'new 0') _clyoke_offer_listed jobs ;;
    'new 1') _clyoke_offer_files '^$' ;;
    'batch 0') _clyoke_offer_files . ;;
    'new '* | 'batch '* | 'jobs '* | 'devices '*) ;;
    *' 0') _clyoke_offer_listed jobs; _clyoke_offer_files '\.(cl|cu|toml)$' ;;
    *) _clyoke_offer_job_values; [[ $lead ]] || _clyoke_offer_files . ;;
  esac
}

_clyoke_offer_arguments() {
  local -A value_names=() abouts=()
  local operands=() compiler_flags=() flag='' kernel=''
  _clyoke_read_flags
  _clyoke_read_words
  [[ -z $flag ]] && _clyoke_pass '^--[a-z-]+=' && flag=${lead%=}
  if [[ $flag ]]; then
    _clyoke_offer_flag_values
  elif [[ $typed == -* ]]; then
    _clyoke_offer "${!value_names[@]}"
  else
    _clyoke_offer_operands
  fi
}

_clyoke() {
  local line=${COMP_LINE:0:COMP_POINT} words quote kept typed lead='' offers=() has_files='' offer
  # Bash replaces only $2, the word's end after the last =, colon or open quote.
  _clyoke_split "${line%"$2"}"
  kept=${words[-1]}
  _clyoke_split "$line"
  typed=${words[-1]}

  if ((${#words[@]} > 2)); then
    _clyoke_offer_arguments
  elif [[ $typed == -* ]]; then
    _clyoke_offer --help --version
  else
    _clyoke_offer_listed --help
  fi

  COMPREPLY=()
  for offer in "${offers[@]}"; do
    offer=${offer:${#kept}}
    # Bash quotes the names of files itself.
    [[ $has_files || $quote || $offer =~ ^[[:alnum:]_,=:.+-]*$ ]] || printf -v offer %q "$offer"
    COMPREPLY+=("$offer")
  done
  [[ $has_files ]] && compopt -o filenames
  [[ -z $has_files && ${offers[0]-} == *= ]] && compopt -o nospace
  return 0
}

complete -F _clyoke clyoke
