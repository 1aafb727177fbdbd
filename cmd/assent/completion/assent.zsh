#compdef assent
# Completes assent's commands and flags, and otherwise file names.
_assent() {
	local -a choices
	choices=(${(f)"$($words[1] completion --after="${words[2,CURRENT-1]}" --word="$PREFIX" 2>/dev/null)"})
	choices=(${choices/$'\t'/:})
	_describe assent choices || _files
}
if [[ $funcstack[1] == _assent ]]; then _assent "$@"; else compdef _assent assent; fi
