//! Every secret here is put together at run time, so that no scanner trips on this file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::providers::{Alphabet, SHAPES};
use super::*;

fn redactor() -> Redactor {
    Redactor::new(&[], &[]).unwrap()
}

fn random(alphabet: Alphabet, length: usize, seed: u64) -> String {
    let letters: Vec<u8> = (0..128).filter(|&byte| alphabet.holds(byte) && byte != b'.').collect();
    let mut state = seed;
    let mut next = || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        char::from(letters[(state >> 33) as usize % letters.len()])
    };
    (0..length).map(|_| next()).collect()
}

/// Checks that exactly `value` is taken out of `template`, where it stands for `§`.
#[track_caller]
fn assert_redacts(template: &str, value: &str, kind: &str) {
    let original = template.replace('§', value);
    let mut text = original.clone();
    let secrets = redactor().redact(&mut text);
    assert_eq!(text, template.replace('§', &marker(kind)), "from {original}");
    assert_eq!(reveal(&text, &secrets), original);
    assert!(could_be(&text, &original));
}

#[test]
fn every_provider_key_is_found_wherever_it_stands() {
    let places = [
        "§",
        "use § now.",
        "X=§\n",
        r#"{"a":"line\n§\n"}"#,
        "?a%3D§&b",
        "鍵§です",
        "\x1b[32m§\x1b[0m",
    ];
    for (seed, &(kind, prefixes, alphabet, least)) in (1..).zip(SHAPES) {
        for (prefix, place) in prefixes.iter().flat_map(|p| places.map(|place| (p, place))) {
            assert_redacts(place, &format!("{prefix}{}", random(alphabet, least, seed)), kind);
        }
    }
}

#[test]
fn keys_of_several_parts_go_whole() {
    let part = |length| random(Alphabet::UrlSafe, length, 7);
    let jwt = format!("eyJ{}.eyJ{}.{}", part(17), part(40), part(43));
    assert_redacts("Authorization: Bearer §.", &jwt, "jwt");
    assert_redacts("/bot§/getMe", &format!("{}:AA{}", 123_456_789, part(33)), "telegram-token");
    assert_redacts("(§)", &format!("SG.{}.{}", part(22), part(43)), "sendgrid-key");
}

#[test]
fn private_keys_go_however_they_are_quoted_or_cut() {
    let armour = |side| format!("-----{side} RSA PRIVATE {}-----", "KEY");
    let line = |seed| random(Alphabet::Alphanumeric, 64, seed);
    let lines = [armour("BEGIN"), line(1), line(2), "Zm9v==".to_owned(), armour("END")];
    for separator in ["\n", "\r\n", "\\n", "\n    12\t", "\n+", "\" +\n  \"", " "] {
        assert_redacts("key:\n§\nnext line", &lines.join(separator), "private-key");
    }
    assert_redacts("§\n[output cut]", &lines[..3].join("\n"), "private-key");
    assert_redacts("$ tail id_rsa\n§\n", &lines[1..].join("\n"), "private-key");
    let parser = format!("if line == \"{}\" {{ read until \"{}\" }}", lines[0], lines[4]);
    assert_eq!(redactor().find(&parser), []);
}

#[test]
fn a_name_gives_its_value_away() {
    let token = random(Alphabet::Alphanumeric, 32, 3);
    for template in [
        "export SERVICE_TOKEN=§ && run",
        "aws_secret_access_key = §",
        "STRIPE_KEY=§",
        "SECRET_KEY_BASE='§'",
        r#"{"apiKey": "§", "b": 1}"#,
        r#""{\"access_token\":\"§\"}""#,
        r#"{\\\"api_key\\\": \\\"§\\\"}"#,
        "  x-api-key: §\n",
        "const API_KEY: &str = \"§\";",
        "env['AUTH_TOKEN'] = '§'",
        "deploy --token § --now",
        "https://h.example/a?token=§&page=2",
        "//registry.example/:_authToken=§",
        "AccountName=a;AccountKey=§;Suffix=b",
        "my API key is §.",
        "- name: API_KEY\n  value: §\n",
        r#"{"name": "APP_SECRET_KEY", "value": "§"}"#,
    ] {
        assert_redacts(template, &token, "credential");
    }
    for password in [["hunter", "22"].concat(), ["Tr0ub", "4dor&3!"].concat()] {
        for template in [
            "DB_PASSWORD=§\n",
            "password: §",
            "'password' => '§',",
            "<password>§</password>",
            "Server=db;Pwd=§;Port=1",
            "login --password=§",
            "mysql -u app -p§ shop",
            "curl -u app:§ https://h.example",
            "the password is §, thanks",
        ] {
            assert_redacts(template, &password, "password");
        }
        assert_redacts("postgres://app:§@db:5432/shop", &password, "url-password");
    }
    assert_redacts("  DB_PASSWORD: §\n", "swordfish", "password");
    assert_redacts("passphrase = \"§\"", "seven tall green ladders", "password");
    assert_redacts("redis://:§@cache", "a@b#c9", "url-password");
    assert_redacts("https://§@forge.example/a.git", &token, "url-token");
    assert_redacts("-H 'Authorization: Basic §' -d x", &token, "authorization");
    assert_redacts(r#"{"Authorization": "Bearer §"}"#, &token, "authorization");
    assert_redacts("Cookie: theme=dark; sid=§; a=b", &token, "cookie");
}

#[test]
fn random_values_are_seldom_taken_for_names() {
    for (opening, alphabet, length) in [
        ("token: ", Alphabet::Hex, 32),
        ("token: ", Alphabet::Alphanumeric, 24),
        ("token: ", Alphabet::Upper, 32),
        ("token: ", Alphabet::UrlSafe, 32),
        ("secret_key = ", Alphabet::Base64, 40),
        ("glpat-", Alphabet::UrlSafe, 20),
    ] {
        let texts = (0..1000).map(|seed| format!("{opening}{}", random(alphabet, length, seed)));
        let missed: Vec<_> = texts.filter(|text| redactor().find(text).is_empty()).collect();
        assert!(missed.len() <= 5, "{missed:?}");
    }
}

#[test]
fn code_and_stand_ins_stay() {
    let hash = random(Alphabet::Hex, 40, 5);
    for text in [
        "GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
        "TOKEN=$(gh auth token) PASSWORD=$DB_PASS2",
        "password = values[\"password\"]",
        "Token: auth.BearerToken, secret: oauth2Config.Secret",
        "token = base64UrlEncode(bytes)",
        "password: Option<String>, apiKey: string;",
        "connect(password=db_password, token=token)",
        "api_key: OPENAI_API_KEY",
        "API_KEY=your-api-key-here TOKEN=\"test-token-123\"",
        "\"password\": \"Enter your password\"",
        "Authorization: Bearer <token> or Bearer $TOKEN",
        "postgres://user:password@localhost https://u:${PASS}@h ssh://git@h:22/a",
        "http://localhost:3000?mail=a@b.example",
        "--- PASS: TestGetGitDirInPath_NotARepo (0.01s)",
        "--pass: #16a34a; auth := &http.BasicAuth{Username: name}",
        "PWD=/home/a/src2 private_key: ./keys/a1b2c3d4.pem",
        r#""generate-password": "1.7.10", "jsonwebtoken": "~9.0.2-beta.1""#,
        r#""forgotPassword": "Forgot?", secret: github-webhook-v2, second pass: 95.5ms"#,
        "password: Uint8Array, private_key: ed25519.Ed25519PrivateKey; the password is argon2id",
        "max_tokens: 4096, id-token: write",
        "task-runner-for-the-long-running-integration-suite sk-learn-compatible-estimator-interface",
        "url = \"?token=\" + token2 + \"&a=1\"",
        &format!("ghp_{}", "x".repeat(36)),
        &format!("commit {hash}, key: {hash}, nextPageToken: {hash}, cache-key-{hash}"),
    ] {
        assert_eq!(redactor().find(text), [], "in {text}");
    }
}

#[test]
fn a_field_is_judged_by_its_name() {
    let mut text = ["sword", "fish"].concat();
    assert_eq!(redactor().redact_field("query", &mut text), []);
    assert_eq!(redactor().redact_field("db_password", &mut text).len(), 1);
    assert_eq!(text, "[REDACTED:password]");
    assert_eq!(redactor().redact_field("db_password", &mut text), []);
}

#[test]
fn the_user_adds_patterns_and_allows_values() {
    let patterns = [r"ACME-\d+", r"pin (?<secret>\d{4})", "[A-Z]{8}", "z*"].map(String::from);
    let redactor = Redactor::new(&patterns, &["^ACME-0+$".to_owned()]).unwrap();
    let mut text = "ACME-12, ACME-00, pin 1234".to_owned();
    redactor.redact(&mut text);
    assert_eq!(text, "[REDACTED:custom], ACME-00, pin [REDACTED:custom]");
    let error = Redactor::new(&["(".to_owned()], &[]).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Settings);
}

#[test]
fn could_be_allows_only_markers_to_differ() {
    assert!(could_be("a [REDACTED:x] b [REDACTED:y]", "a 1 b 2 b 3"));
    assert!(could_be("[REDACTED:x]", "[REDACTED:x]"));
    assert!(!could_be("a [REDACTED:x] b", "a  b"));
    assert!(!could_be("a [REDACTED:x] b", "a 1 c"));
    assert!(!could_be("a", "b"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn redaction_is_reversible_and_idempotent(
        pieces in prop::collection::vec(prop_oneof![
            4 => prop::sample::select(vec![
                "password", "TOKEN", "api_key", "Cookie", "Authorization", "Bearer ", "=", ":", " ",
                "\"", "\\", "'", "\n", "://", "@", "ghp_", "sk-", "eyJ", ".", " --", " is ", "é", "語",
                "<", ">", "</", "[REDACTED:x]", "-----BEGIN PRIVATE KEY", "-----END PRIVATE KEY",
                "-----", "curl -u ", "mysql -p", ":AA", "_2", "&",
            ]).prop_map(str::to_owned),
            1 => (1..70usize, any::<u64>())
                .prop_map(|(length, seed)| random(Alphabet::Alphanumeric, length, seed)),
        ], 0..30)
    ) {
        let original = pieces.concat();
        let mut text = original.clone();
        let secrets = redactor().redact(&mut text);
        prop_assert_eq!(reveal(&text, &secrets), original.clone());
        prop_assert!(could_be(&text, &original));
        prop_assert_eq!(redactor().find(&text), []);
    }
}
