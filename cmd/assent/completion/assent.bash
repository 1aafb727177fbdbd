# Completes assent's commands and flags, and otherwise file names.
_assent() {
	local IFS=$'\n'
	COMPREPLY=($(compgen -W "$("$1" completion --after="${COMP_WORDS[*]:1:COMP_CWORD-1}" --word="$2" 2>/dev/null | cut -f1)" -- "$2"))
}
complete -o default -F _assent assent
