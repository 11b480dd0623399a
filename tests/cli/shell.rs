//! Completions and man pages, as the shells and git find them.
#![cfg(unix)]

use std::path::Path;

use crate::support::{PROGRAM, Run, Sandbox};

const BASH_COMPLETION: &str = "/usr/share/bash-completion/bash_completion";

/// What bash offers at the end of `line`, with nothing loaded but bash-completion.
fn offered_by_bash(sandbox: &Sandbox, line: &str) -> String {
    let script = r#"source "$1"; COMP_LINE=$2; COMP_POINT=${#2}
        read -ra COMP_WORDS <<<"$2"; [[ $2 == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _completion_loader "${COMP_WORDS[0]}"
        function=$(complete -p "${COMP_WORDS[0]}"); function=${function#*-F }
        ${function%% *} "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}""#;
    let mut bash = sandbox.command("bash");
    Run::of(bash.args(["-c", script, "bash", BASH_COMPLETION, line]), "").stdout.trim().to_owned()
}

#[test]
#[ignore = "needs bash-completion and fish"]
fn shells_complete_after_git_chapters() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["setup-shell"]);
    for (line, expected) in [
        ("git chapters bla", "blame"),
        ("git -C . chapters continue --dry", "--dry-run"),
        ("git chapters rules app", "approve"),
        ("git chapters setup-shell --pre", "--prefix"),
        ("git-chapters log --com", "--commit"),
    ] {
        assert_eq!(offered_by_bash(&sandbox, line), expected, "{line}");
        let fish =
            Run::of(sandbox.command("fish").args(["-c", &format!("complete -C '{line}'")]), "");
        assert_eq!(fish.stdout.split_whitespace().next(), Some(expected), "{line}");
    }
}

#[test]
#[ignore = "needs man"]
fn git_finds_the_man_page_of_a_program_that_cargo_installed() {
    let sandbox = Sandbox::new();
    let bin = sandbox.home.join(".cargo/bin");
    std::fs::create_dir_all(&bin).unwrap();
    std::os::unix::fs::symlink(PROGRAM, bin.join("git-chapters")).unwrap();
    let run = |program: &str, arguments: &[&str]| {
        let path = format!("{}:/usr/bin:/bin", bin.display());
        Run::of(sandbox.command(program).env("PATH", path).args(arguments), "")
    };
    assert_ne!(run("git", &["chapters", "--help"]).code, Some(0));
    assert!(!run("git", &["chapters", "setup-shell"]).exits(0).stdout.contains("MANPATH"));
    assert!(run("git", &["chapters", "--help"]).exits(0).stdout.contains("git-chapters-blame(1)"));
    let page = run("man", &["git-chapters-blame"]).exits(0).stdout;
    assert!(
        page.contains("EXAMPLES") && page.contains("git chapters blame src/retry.rs:46"),
        "{page}"
    );
}

#[test]
fn a_prefix_gets_everything_and_the_home_nothing() {
    let sandbox = Sandbox::without_git();
    sandbox.ok(&["setup-shell", "--prefix", "usr"]);
    assert_eq!(
        sandbox.read("usr/share/zsh/site-functions/_git-chapters"),
        sandbox.ok(&["completions", "zsh"])
    );
    assert!(sandbox.read("usr/share/man/man1/git-chapters-rules-add.1").contains(".SH EXAMPLES"));
    assert!(!Path::exists(&sandbox.home.join(".local")));
}
