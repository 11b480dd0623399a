# fish hands `git chapters` over to `git-chapters` by itself, but 3.6.0 gets the name wrong.
complete -c git -n '__fish_git_using_command chapters' -a '(__fish_git_complete_custom_command chapters)'
