# Completes assent's commands and flags, and otherwise file names.
function __assent_choices
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    $words[1] completion --after="$words[2..]" --word="$word" 2>/dev/null | string match '*'
    or __fish_complete_path "$word"
end
complete -c assent -f -a '(__assent_choices)'
