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
    random_from(&letters, length, seed)
}

fn random_from(letters: &[u8], length: usize, seed: u64) -> String {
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
        "?a%3D§&page=2",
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
        "const API_KEY: &'static str = \"§\";",
        "api_key: str | None = \"§\"",
        "const apiKey string = \"§\"",
        r#""X-Api-Key": ["§"]"#,
        "│ API_KEY │ § │",
        "secrets/api_key.txt:1:§\n",
        r#"{"Name": "/prod/API_KEY", "Type": "SecureString", "Value": "§"}"#,
        "name  = \"api_key\"\n  type  = \"SecureString\"\n  value = \"§\"",
        "<name>api.key</name>\n  <value>§</value>",
        r#"API_KEY = """§""""#,
        "deploy --token § --now",
        "https://h.example/a?token=§&page=2",
        "//registry.example/:_authToken=§",
        "AccountName=a;AccountKey=§;Suffix=b",
        "my API key is §.",
        "- name: API_KEY\n  value: §\n",
        "     7\t- name: API_KEY\n     8\t  value: §\n",
        "     7→  \"name\": \"API_KEY\",\n     8→  \"value\": \"§\"",
        "+  - name: API_KEY\n+    value: \"§\"",
        "a.yaml:7:  - name: API_KEY\na.yaml-8-    value: §",
        r#"{"stdout":"- name: API_KEY\n  value: §\n"}"#,
        "     7\tconst apiKey =\n     8\t  \"§\";",
        "     7\t<key>API_KEY</key>\n     8\t<string>§</string>",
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
            "curl -sSu app:§ https://h.example",
            "jdbc:oracle:thin:app/§@db:1521/shop",
            "the password is §, thanks",
        ] {
            assert_redacts(template, &password, "password");
        }
        assert_redacts("postgres://app:§@db:5432/shop", &password, "url-password");
        assert_redacts(r"postgres:\/\/app:§@db\/shop", &password, "url-password");
        assert_redacts("DSN=app:§@tcp(db:3306)/shop", &password, "url-password");
    }
    assert_redacts("curl -u §: https://h.example", &token, "password");
    assert_redacts("  -H 'accept: */*' \\\n  -b 'theme=midnight; sid=§' \\\n", &token, "cookie");
    assert_redacts("  DB_PASSWORD: §\n", "swordfish", "password");
    assert_redacts("passphrase = \"§\"", "seven tall green ladders", "password");
    assert_redacts("redis://:§@cache", "a@b#c9", "url-password");
    assert_redacts("https://§@forge.example/a.git", &token, "url-token");
    assert_redacts("-H 'Authorization: Basic §' -d x", &token, "authorization");
    assert_redacts(r#"{"Authorization": "Bearer §"}"#, &token, "authorization");
    assert_redacts("Cookie: theme=dark; sid=§; a=b", &token, "cookie");
}

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";

/// Common alphabets, each with a common length.
fn alphabets() -> [(String, usize); 10] {
    let (lower, upper) = LETTERS.split_at(26);
    [
        ([DIGITS, "abcdef"].concat(), 32),
        ([lower, DIGITS].concat(), 20),
        ([upper, DIGITS].concat(), 20),
        (LETTERS.to_owned(), 20),
        ([LETTERS, DIGITS].concat(), 16),
        ([LETTERS, DIGITS, "-_"].concat(), 32),
        ([LETTERS, DIGITS, "+/"].concat(), 32),
        ([LETTERS, DIGITS, "!@#$%^&*"].concat(), 16),
        ([LETTERS, DIGITS, "!#$%&()*+,-./:;<=>?@[]^_{|}~"].concat(), 16),
        // Django's.
        ([lower, DIGITS, "!@#$%^&*(-_=+)"].concat(), 50),
    ]
}

#[rustfmt::skip]
const NAMED_FORMS: &[&str] = &[
    "DB_PASSWORD=§", "export SECRET_KEY=§\nDEBUG=1", "API_KEY_MAILGUN=§", "PASSWORD_ADMIN=§",
    "SECRET_KEY = '§'", "DB_PASS=\"§\"", "spring.datasource.password=§", "password = §",
    "  password: §\n", "  api_key: §\n", "client_secret: \"§\"", r#"{"password": "§"}"#,
    r#"{"accessToken":"§","a":1}"#, r#""{\"password\":\"§\"}""#, "<password>§</password>",
    "DATABASE_URL=postgres://app:§@db:5432/shop", "Authorization: Bearer §", "X-Api-Key: §",
    "ENV DB_PASSWORD §", "define('DB_PASSWORD', '§');", "os.getenv(\"DB_PASSWORD\", \"§\")",
    "CREATE USER app WITH PASSWORD '§';", "ALTER USER app IDENTIFIED BY '§';",
    "machine h.example login me password §", "login --password §", "deploy --token=§",
    "mysql -u app -p'§' shop", "sshpass -p '§' ssh h", "docker login -u me -p §",
    "curl -u 'me:§' https://h.example", "aws configure set aws_secret_access_key §",
    "echo '§' | docker login --password-stdin", "the password is §", "Passwort: §", "密码：§",
    "Пароль: §", "\x1b[01;31m\x1b[KDB_PASSWORD\x1b[m\x1b[K=§",
];

#[test]
fn random_values_go_whole_from_every_named_form() {
    let (redactor, mut shortfalls) = (redactor(), Vec::new());
    for (seed, (alphabet, length)) in (0..).zip(alphabets()) {
        let letters = random_from(alphabet.as_bytes(), 1000 * length, seed);
        let values = (0..1000).map(|number| &letters[number * length..][..length]);
        for form in NAMED_FORMS {
            let start = form.find('§').unwrap();
            let is_missed = |value: &&str| {
                let covers =
                    |hit: &Hit| hit.range.start <= start && start + length <= hit.range.end;
                !redactor.find(&form.replace('§', value)).iter().any(covers)
            };
            let missed: Vec<_> = values.clone().filter(is_missed).collect();
            if missed.len() > 5 {
                shortfalls.push(format!("{form:?}: {}, such as {:?}", missed.len(), &missed[..4]));
            }
        }
    }
    assert!(shortfalls.is_empty(), "{}", shortfalls.join("\n"));
}

#[test]
fn passwords_that_people_choose_are_found() {
    for password in ["Winter.2031!x", "q4(Nb7vRt2!e", "Test@5520zK", "Green_Otter_41", "Maple2040k"]
    {
        for template in [
            "DB_PASSWORD=§",
            "PASSWORD_REPORTING=§",
            "app.db.password=§",
            "password = §",
            "Mot de passe : §",
            "Das Passwort für den Server lautet §",
            "La contraseña es §",
            "パスワードは§です",
            "**Password:** §",
            "| password | § |",
            "machine h.example\n  login me\n  password §\n",
            "db.example:5432:shop:app:§",
            "CREATE ROLE app LOGIN PASSWORD '§';",
            r#"<add key="Password" value="§" />"#,
            "process.env.DB_PASSWORD || '§'",
            "user.setPassword(\"§\")",
            "${DB_PASSWORD:-§}",
            "password: >-\n  §\n",
            "az login -u me \\\n  -p §",
            "redis-cli -h cache -a § ping",
            "sqlcmd -S db -U sa -P '§'",
            "htpasswd -b users me §",
            "openssl rsa -passin pass:§",
            "echo 'me:§' | chpasswd",
            "printf '%s' '§' | sudo -S ls",
            "gh auth login --with-token <<< §",
            "ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§';",
            "ConvertTo-SecureString \"§\" -AsPlainText",
            "net user admin § /add",
            "lftp -u me,§ h",
            "requests.get(url, auth=(\"me\", \"§\"))",
            "DriverManager.getConnection(url(), \"root\", \"§\")",
            "page.getByLabel('Password').fill('§')",
            "<key>Password</key>\n  <string>§</string>",
            "password <- \"§\"",
            "user: admin, pw: §",
            "rootpw §",
            "psk=\"§\"",
            "סיסמה: §",
            "my password's §, thanks",
            "My wifi password’s now §",
            r"echo 'the password'\''s § now'",
        ] {
            assert_redacts(template, password, "password");
        }
    }
    assert_redacts("DB_PASSWORD='§'", "$ilverOtter41", "password");
    assert_redacts(r#"expect "password:"; send "§\r""#, r"\$ilverOtter41", "password");
    for by_chance_like_code in ["[k(QWB#TudeL%R{>", "w(?=Rq{zf*j+/M-7", "Zk4&#xq***7=v(Tb"] {
        assert_redacts("DB_PASSWORD=§", by_chance_like_code, "password");
    }
    assert_redacts("sqlplus app/§@orcl", "Maple2040k", "password");
    assert_redacts("mysql://app:§@db/shop", "//Zq7RHW4UGkx/rg4zR7oE", "url-password");
    assert_redacts("DB_PASSWORD=§", "R4T_7WK9_ZN2B", "password");
    assert_redacts("mysql://app:§@db/shop?owner=me@h.example", "Maple/2040k", "url-password");
}

#[test]
fn url_encoding_hides_no_assignment() {
    for password in ["Maple2040k", "Test%405520zK", "q4(Nb7vRt2%21e"] {
        for template in [
            "password%3D§",
            "GET /a?next=%2Flogin%3Fuser%3Dme%26password%3d§%26lang%3Den&page=2 HTTP/1.1",
            "curl -d 'body=%7B%22password%22%3A+%22§%22%7D' h",
            "q=DB_PASSWORD%20%3D%20§%0APORT%3D80",
            "a%253Fpassword%253D§%2526lang%253Den",
        ] {
            assert_redacts(template, password, "password");
        }
    }
    assert_redacts("to=%2Fa%3Fpassword%3D§%26lang%3Den", "Maple%2526rest%253D2040k", "password");
    assert_redacts("db=postgres%3A%2F%2Fapp%3A§%40db%2Fshop", "Maple2040k", "url-password");
    let token = random(Alphabet::Alphanumeric, 32, 3);
    assert_redacts("é%3Faccess_token%3D§é", &token, "credential");
    assert_redacts("h=Authorization%3A+Bearer+§", &token, "authorization");
}

#[test]
fn what_a_script_types_at_a_password_prompt_goes() {
    for password in ["swordfish", "Test@5520zK"] {
        for template in [
            "expect \"password:\"\nsend \"§\\r\"\nexpect \"$ \"\nsend \"uptime\\r\"",
            "expect \"*?assword*\" { send -- \"§\\r\" }\nsend \"enable\\r\"",
            "expect {\n  \"(yes/no)\" { send \"accept\\r\"; exp_continue }\n  -re \"Passwort:\" {\n    exp_send \"§\\n\"\n  }\n}",
            r#"expect -c "spawn ssh h; expect \"Password:\"; send \"§\\r\"; interact""#,
            "expect assword:; send §\\r; interact",
            "expect \"Password: \"\nsend \"§\"\nsend \"\\r\"",
            "child.expect('[Pp]assword:')\nchild.sendline('§')\nchild.sendline('uptime')",
            "i = child.expect(['Password:', pexpect.EOF, pexpect.TIMEOUT])\nchild.sendline('§')",
            "child.expect('Password:')\nprint('unexpected delay')\nchild.sendline('§')",
            "self.conn().expect('Password:')\nself.conn().sendline('§')",
            "expect(r'[Pp]assword: ')\nsendline('§')",
            r#"expect "password:"; exp_send -i $id -- "§\015""#,
            "expect \"password:\"\n# now send it\nsend \"§\\r\"",
        ] {
            assert_redacts(template, password, "password");
        }
    }
    assert_redacts("expect \"passphrase:\"\nsend \"§\\r\"", "seven tall ladders", "password");
    assert_redacts("child.expect('Password:')\nchild.send('§\\n')", "$ilverOtter41", "password");
}

#[test]
fn news_of_a_password_hides_no_prompt_and_no_password() {
    for template in [
        r#"expect "Password changed. Old password"; send "§\r""#,
        r#"expect "Password to be saved: "; send "§\r""#,
        r#"expect -re "assword|Password changed"; send "§\r""#,
        "expect {\n  \"Password changed\" { exit }\n  \"assword\" { send \"§\\r\" }\n}",
        "child.expect(['Password:', 'Password accepted'])\nchild.sendline('§')",
    ] {
        assert_redacts(template, "swordfish", "password");
    }
    assert_redacts(r#"expect "Password changed"; send "§\r""#, "Test@5520zK", "password");
}

#[test]
fn colour_codes_and_line_wraps_hide_nothing() {
    let body = random(Alphabet::Alphanumeric, 60, 9);
    for at in [4, 20, 40] {
        let (first, rest) = body.split_at(at);
        for gap in ["\x1b[0m\x1b[1;32m", "\\u001b[0m", "\n", "\r\n", "\\\n", "\n    "] {
            assert_redacts("use §\ndone", &format!("ghp_{first}{gap}{rest}"), "github-token");
            assert_redacts("API_TOKEN=§\nPORT=80", &format!("{first}{gap}{rest}"), "credential");
        }
    }
    assert_redacts("\x1b[34m\"token\"\x1b[0m: \x1b[32m\"§\"\x1b[0m", &body, "credential");
    let keys = [1, 2].map(|seed| format!("ghp_{}", random(Alphabet::Alphanumeric, 36, seed)));
    assert_eq!(redactor().find(&keys.join("\n")).len(), 2);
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
        "PASS: test_sha256_x509_v2 PASS: Utf8Decoder64 PASS=12 first_pass = \"tokenise2x\"",
        "DB_PASSWORD=${PG_PW:-${PW2}} PASSWORD=<your-db-pw-here> DB_PASSWORD=%DB_PW%%DB_PW2%",
        "smtp.login(user, password); api.login(name), \"Step2Done\"; vault login -method=oidc",
        "cargo login --registry mirror2; net user administrator /active:yes; git://https://h/@me",
        "const MAX_PASSWORD: u32 = 4096u32; const WRONG_PASSWORD: Status = 0xC000006A_u32 as _;",
        "WITH_SECRET_INLINE HSH128_hash_t digest",
        "pw = pw[:-1]; let token = raw_rs2(b\"a\", body)",
        "render_pass: shadow2d, PASSWORD_MIN_LENGTH=12chars TOKEN_URL=auth0-eu1.example",
        "docker run -p 8080:80 web; ssh -p 2222 h; mkdir -p build2024; mysql -p shop2024",
        "http://localhost:3000/users/@me https://registry.example:443/@scope/name",
        "the password is required, and the password for staging is unchanged",
        "--pass: #34d399;\n",
        "we pass `retries=3x` and Bearer [A-Za-z0-9._-]+|x or \"Authorization: Bearer ${GH_API_KEY}\"",
        "contains(out, \"password=\"+wantedToken)",
        "printf 'host=localhost:8080' | tool auth get",
        "the password's length and the token's expiry; the secret's base64url form",
        "?next=%2Freset%3Fpassword%3D%24%7BPW%7D%26token%3DYOUR_TOKEN",
        "https%3A%2F%2Fh%3A8080%2F%40me",
        "expect \"password:\"\nsend \"$env(SSH_PW)\\r\"\nsend \"enable\\r\"",
        "expect \"password:\"\nsend \"$password\\r\"\nexpect \"#\"\n# no password\nsend \"reload\\r\"",
        "child.expect('Password:')\nchild.sendline(password)\nchild.sendline('uptime')",
        "expect \"Password changed\"\nsend \"logout\\r\"",
        r#"expect "passwd: password updated successfully" { send "sudo reboot\r" }"#,
        "child.expect('Password accepted')\nchild.sendline('uptime')",
        r#"expect "password:"; send "\$db_password\r""#,
        r#"expect "password:"; send "\$env(SSH_PW)\r""#,
        "$exp->expect(10, 'Password:');\n$exp->send(\"$password\\n\");",
        "expect(user.password).toBeUndefined();\nws.send(\"heartbeat\\n\");",
        "var(\"API_TOKEN\").expect(\"API_TOKEN: not set\");\ntx.send(\"shutdown\\n\")",
        "I expect the password: prompt to go\n\n## Assistant · 2026-03-14T09:00:01Z\n\nsend \"uptime\\r\"",
        "expect(user.password).toBe(hash); res.send(\"Welcome2024\")",
        "src/password.py:3:import os\nlib/reset_password.rb:7:module Reset",
        r#"Win32_System_PasswordManagement = ["Win32_System"]"#,
        r#"<input name="reset_password" type="submit" value="Submit">"#,
        "migrate -database mysql://root@tcp(localhost:3306)/app up",
        "rsync /srv/http/ -va host:backups",
        "max_tokens: 4096, id-token: write",
        "| Password: |     ✅ |",
        "curl -u deploybot: https://h.example; git checkout -b retry=later",
        "jdbc:oracle:thin:@db:1521/Shop2024Main",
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
    let (mut text, mut secrets) = (["sword", "fish"].concat(), Vec::new());
    for (name, count) in [("query", 0), ("db_password", 1), ("db_password", 1)] {
        redactor().redact_field(name, &mut text, &mut secrets);
        assert_eq!(secrets.len(), count);
    }
    assert_eq!(text, "[REDACTED:password]");
}

#[test]
fn a_strong_value_once_caught_goes_wherever_it_stands() {
    let (redactor, strong) = (redactor(), random(Alphabet::Alphanumeric, 14, 2));
    let original =
        format!("try x{strong}y or password123, DB_PASSWORD={strong} PGPASSWORD=password123");
    let mut text = original.clone();
    let secrets = redactor.redact(&mut text);
    assert!(text.starts_with("try x[REDACTED:known]y or password123, "), "{text}");
    assert_eq!(reveal(&text, &secrets), original);

    let later = Redactor::default();
    later.add_fingerprints(redactor.take_learned(), [Fingerprint::of("plum")]);
    let hits = later.find_known(&format!("plum {}\x1b[0m{}", &strong[..5], &strong[5..]));
    assert_eq!(hits, [Hit { kind: REMOVED, range: 0..4 }, Hit { kind: KNOWN, range: 5..23 }]);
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
                "-----", "curl -u ", "mysql -p", ":AA", "_2", "&", "\x1b[0m", "密码", "：", "echo ",
                " | ", "<<<", "8Q~", ":5432:", "(", ",", " for ", "value", "htpasswd -b ",
                "net user ", ".login(", "sqlplus ", "/", "</key>", "<string>", " pw",
                "%3D", "%25", "%", "+", "'s ", "’", "expect ", "send ", "sendline(", "\\r",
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
