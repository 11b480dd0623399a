//! Secrets never reach a commit. Each is put together at run time, so that no scanner trips here.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::Sandbox;
use crate::support::logs::{Host, Log, filler};
use crate::support::remotes::Remote;
use crate::support::{corpus, strings};

/// What stands before and after the random part, and how many hexadecimal digits that has.
#[rustfmt::skip]
const FORMS: &[(&str, usize, &str)] = &[
    ("sk-ant-api03-", 93, ""), ("sk-proj-", 74, ""), ("sk-", 32, ""), ("sk-or-v1-", 64, ""),
    ("ghp_", 36, ""), ("glpat-", 20, ""), ("xoxb-1234567890-", 24, ""), ("AIza", 35, ""),
    ("GOCSPX-", 28, ""), ("ya29.", 60, ""), ("sk_live_", 24, ""), ("whsec_", 32, ""),
    ("npm_", 36, ""), ("pypi-AgE", 70, ""), ("hf_", 34, ""), ("gsk_", 52, ""), ("xai-", 80, ""),
    ("pplx-", 48, ""), ("r8_", 37, ""), ("dop_v1_", 64, ""), ("dapi", 32, ""), ("shpat_", 32, ""),
    ("lin_api_", 40, ""), ("ntn_", 46, ""), ("hvs.", 90, ""), ("dckr_pat_", 27, ""),
    ("tskey-auth-", 40, ""), ("sntryu_", 64, ""), ("pul-", 40, ""), ("rubygems_", 48, ""),
    ("figd_", 40, ""), ("nfp_", 36, ""), ("dp.pt.", 43, ""), ("key-", 32, ""),
    ("https://hooks.slack.com/services/T0/B0/", 40, ""), ("eyJhbGciOiJIUzI1NiJ9.e30.", 43, ""),
    ("postgres://app:", 16, "@db/shop"), ("Authorization: Basic ", 24, ""), ("DB_PASSWORD=", 16, ""),
    ("{\"api_key\": \"", 32, "\"}"), ("ACME-", 12, ""),
    (concat!("-----BEGIN PRIVATE", " KEY-----\n"), 64, concat!("\n-----END PRIVATE", " KEY-----")),
];

fn random(seed: &str, digits: usize) -> String {
    let bytes = ["a", "b"].into_iter().flat_map(|half| Sha256::digest(format!("{seed}{half}")));
    bytes.map(|byte| format!("{byte:02x}")).collect::<String>()[..digits].to_owned()
}

/// One secret of each form, in a text, with their random parts.
fn planted(place: &str) -> (String, Vec<String>) {
    let parts: Vec<_> = FORMS
        .iter()
        .map(|(before, digits, _)| random(&format!("{place}{before}"), *digits))
        .collect();
    let secrets = FORMS
        .iter()
        .zip(&parts)
        .map(|((before, _, after), part)| format!("{before}{part}{after}\n"));
    (secrets.collect(), parts)
}

#[test]
fn no_secret_reaches_the_remote_from_any_place() {
    let remote = Remote::at_path();
    let (machine, other) = (remote.machine(), remote.machine());
    machine.configure("secretPatterns = ['ACME-\\w+']\ncoreRulesBudgetTokens = 5000\n");
    let places = [
        "prompt", "argument", "result", "artifact", "reply", "plan", "rule", "note", "title",
        "label",
    ];
    let [prompt, argument, result, artifact, reply, plan, rule, note, title, label] =
        places.map(|place| planted(place).0);
    let log = Log::new(Host::ClaudeCode, "one")
        .prompt(&prompt)
        .shell(&argument, &result)
        .shell("cat .env", &(artifact.clone() + &filler("env", 900)))
        .call("ExitPlanMode", json!({"plan": format!("# {plan}")}))
        .result("User has approved your plan.", false)
        .reply(&reply);
    let named = json!({"type": "custom-title", "customTitle": label, "sessionId": "one"});
    let paths = machine.archive("a.jsonl", format!("{log}{named}\n"));
    let id = machine.json(&["rules", "add", &rule])["id"].as_str().unwrap().to_owned();
    machine.ok(&["rules", "approve", &id, "--yes"]);
    machine.ok(&["continue", "one", "--note", &note, "--title", &title, "--window", "200000"]);
    machine.ok(&["search", "env"]);
    machine.ok(&["push"]);

    let revealed = machine.json(&["export", "one", "--reveal"]);
    assert!(
        [&prompt, &result, &reply].iter().all(|text| strings(&revealed).contains(&text.as_str()))
    );
    assert!(machine.read(&paths[0]).contains("--reveal"));
    let vault = machine.project.join(".git/chapters/local/vault");
    for file in fs::read_dir(&vault).unwrap() {
        assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    fs::remove_dir_all(vault).unwrap();

    other.ok(&["pull"]);
    let index = fs::read_dir(machine.project.join(".git/chapters/cache")).unwrap().flatten();
    let index: Vec<u8> = index.flat_map(|file| fs::read(file.path()).unwrap_or_default()).collect();
    let objects = remote.objects();
    let everywhere = [
        &objects,
        &machine.objects(),
        &*String::from_utf8_lossy(&index),
        &other.ok(&["export", "one", "--reveal"]),
    ]
    .concat();
    for place in places {
        for (part, form) in planted(place).1.iter().zip(FORMS) {
            assert!(!everywhere.contains(&part[..10]), "{form:?} leaked from the {place}");
        }
    }
    let kinds: BTreeSet<_> =
        objects.split("[REDACTED:").filter_map(|rest| Some(rest.split_once(']')?.0)).collect();
    assert!(kinds.len() >= FORMS.len(), "{kinds:?}");
}

#[test]
fn a_push_scans_again_with_todays_patterns() {
    let remote = Remote::at_path();
    let machine = remote.machine();
    let log = Log::new(Host::Codex, "one")
        .turn("Sign in to the staging system as ACME-20417", "Done as ACME-0.");
    machine.archive("a.jsonl", &log);
    machine.configure("secretPatterns = ['ACME-\\d+']\nsecretAllowList = ['^ACME-0$']\n");
    let refusal = machine.run(&["push"]).exits(4).says("the scan step failed").says("custom in ");
    assert!(!refusal.stderr.contains("20417") && remote.objects().is_empty());

    machine.ok(&["redact", "--yes"]);
    machine.ok(&["push"]);
    assert!(!remote.objects().contains("ACME-20417") && remote.objects().contains("ACME-0."));
    assert_eq!(machine.archive("a.jsonl", &log), [""; 0]);
}

#[test]
fn an_argument_is_known_for_a_secret_by_its_name() {
    let remote = Remote::at_path();
    let machine = remote.machine();
    let input = json!({"user": "sam", "password": "swordfish", "db": {"password": 20_417_733}});
    let log = Log::new(Host::Dsh, "one").prompt("Log in").call("login", input).result("ok", false);
    machine.archive("a.jsonl", log.reply("Done."));
    machine.ok(&["push"]);
    let [plain, revealed] =
        [&["export", "one"][..], &["export", "one", "--reveal"]].map(|command| machine.ok(command));
    for value in ["swordfish", "20417733"] {
        assert!(
            !remote.objects().contains(value) && !plain.contains(value) && revealed.contains(value)
        );
    }
}

#[test]
fn with_redaction_off_a_secret_is_archived_but_not_pushed() {
    let remote = Remote::at_path();
    let machine = remote.machine();
    machine.configure("redactSecrets = false\n");
    let key = format!("ghp_{}", random("off", 36));
    machine.archive("a.jsonl", Log::new(Host::Dsh, "one").turn("Log in", &format!("Using {key}")));
    assert!(machine.holds(&key));
    machine.run(&["sync"]).exits(4).says("github-token in ");
    assert_eq!(remote.objects(), "");
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn the_corpus_passes_the_scan_and_the_checks_of_another_clone() {
    let corpus = corpus();
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    for folder in ["real/claude-code", "real/codex", "real/gemini"] {
        a.ok(&["archive", "--unfinished", corpus.join(folder).to_str().unwrap()]);
    }
    a.ok(&["push", "--no-archive"]);
    b.ok(&["pull"]);
    assert_eq!(a.shared_refs(), b.shared_refs());
    b.assert_fsck_is_clean();
}

#[test]
fn the_projects_patterns_add_to_the_users_and_a_bad_one_is_placed() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.config/git-chapters/config.toml", r"secretPatterns = ['ACME-\d+']");
    sandbox.configure(r"secretPatterns = ['BOLT-\d+']");
    sandbox.archive("a.jsonl", Log::new(Host::Dsh, "a").turn("ACME-111 and BOLT-222", "Noted."));
    let objects = sandbox.objects();
    assert!(!objects.contains("ACME-111") && !objects.contains("BOLT-222"), "{objects}");

    sandbox.configure("\nsecretAllowList = [\n  'fine',\n  '(unclosed',\n]");
    sandbox.run(&["status"]).exits(2).says(".dsh-chapters/config.toml, line 4: `(unclosed`");
}

#[test]
fn keys_labels_branches_and_attachments_are_redacted_and_revealed() {
    let remote = Remote::at_path();
    let machine = remote.machine();
    let [first, second, tool, branch, attached] =
        ["a", "b", "c", "d", "e"].map(|seed| format!("ghp_{}", random(seed, 36)));
    let input =
        json!({"roles": {&first: "admin", &second: "guest"}, "argv": ["--password", "swordfish"]});
    let source = json!({"type": "base64", "media_type": "text/plain", "data": BASE64_STANDARD.encode(&attached)});
    let record = |role: &str, content| {
        let message = json!({"role": role, "content": content, "stop_reason": "end_turn"});
        json!({"type": role, "sessionId": "one", "uuid": role, "gitBranch": branch, "message": message})
    };
    let log = format!(
        "{}\n{}",
        record(
            "user",
            json!([{"type": "text", "text": "Grant it"}, {"type": "document", "source": source}])
        ),
        Log::new(Host::ClaudeCode, "one")
            .call(&tool, input.clone())
            .result("ok", false)
            .reply("Done."),
    );
    let paths = machine.archive("a.jsonl", &log);
    machine.ok(&["push"]);
    assert!(!remote.objects().contains("ghp_") && !remote.objects().contains("swordfish"));
    assert!(remote.objects().contains(r#"branch: "[REDACTED:github-token]""#));

    let plain = machine.ok(&["export", "one"]);
    assert!(plain.contains("admin") && plain.contains("guest"), "{plain}");
    let revealed = machine.ok(&["export", "one", "--reveal"]);
    for value in [&first, &second, &tool, &BASE64_STANDARD.encode(&attached)] {
        assert!(revealed.contains(value), "{value} is not in {revealed}");
    }
    assert!(machine.ok(&["show", &paths[0], "--reveal"]).contains(&format!("roles.{second}")));
    fs::remove_dir_all(machine.project.join(".git/chapters/cache")).unwrap();
    assert_eq!(machine.archive("a.jsonl", &log), [""; 0]);
}
