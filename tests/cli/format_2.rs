//! An archive with what format 2 adds. Every later version must open it whole, so the fixture is
//! never regenerated.

use crate::support::fixtures;

#[test]
fn every_session_has_its_chapters_and_every_word() {
    assert_eq!(fixtures::whole_sessions("format-2"), 7);
}

#[test]
fn what_stays_on_the_machine_is_still_there_and_is_not_pushed() {
    let sandbox = fixtures::opened("format-2");
    assert!(sandbox.ok(&["search", "drains dead letters"]).contains(".dsh-chapters/waiting/"));
    let revealed = sandbox.ok(&["export", "child", "--reveal"]);
    let remote = sandbox.link_new_remote();
    sandbox.ok(&["push"]);
    let pushed = sandbox.git(&["-C", &remote, "log", "--all", "--patch"]);
    for local in ["The injected words stay here.", "k7#Qw9!zLp2$vXr4"] {
        assert!(revealed.contains(local) && !pushed.contains(local), "{local}");
    }
    for shared in ["the replay command is half done", "Nothing drains the dead letters."] {
        assert!(pushed.contains(shared), "{shared}");
    }
    for withheld in ["review of the quarter", "bluebird", "that i regret"] {
        assert!(!pushed.to_lowercase().contains(withheld), "{withheld}");
    }
}
