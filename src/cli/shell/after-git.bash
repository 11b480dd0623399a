
complete -r gitchapters
complete -F _gitchapters -o bashdefault -o default git-chapters

# git's own completion calls this for `git chapters`, with the line in `words` and `cword`.
_git_chapters() {
    local start=${__git_cmd_idx:-1}
    local COMP_WORDS=(git-chapters "${words[@]:start+1}") COMP_CWORD=$((cword - start))
    _gitchapters git-chapters "$cur" "$prev"
    # A word that is not an option or a command is left to the shell, which knows file names best.
    if [[ -e ${COMPREPLY[0]-} && $prev == -* ]]; then
        COMPREPLY=()
    else
        compopt +o nospace 2>/dev/null
    fi
}
