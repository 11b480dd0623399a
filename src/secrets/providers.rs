//! Keys that their issuers made recognisable: a prefix, an alphabet and a length.

use self::Alphabet::{Address, Alphanumeric, Base64, Dotted, Hex, Upper, UrlSafe};
use super::extent::{continues, wrapped};
use super::openings::Openings;
use super::randomness::{is_readable, looks_random};
use super::values::{is_base64, is_blanked};
use super::{Hit, run_end, run_start};

#[derive(Clone, Copy)]
pub(super) enum Alphabet {
    Hex,
    /// Capitals and digits.
    Upper,
    Alphanumeric,
    /// Alphanumeric, `-` and `_`.
    UrlSafe,
    /// Several URL-safe parts, joined by dots.
    Dotted,
    /// Several URL-safe parts, joined by `/` or `@`.
    Address,
    Base64,
}

impl Alphabet {
    pub(super) fn holds(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            UrlSafe => byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'),
            Dotted => UrlSafe.holds(byte) || byte == b'.',
            Address => UrlSafe.holds(byte) || matches!(byte, b'/' | b'@'),
            Base64 => UrlSafe.holds(byte) || is_base64(byte),
        }
    }
}

/// The kind, its prefixes, and the alphabet and least length of what follows. There is no greatest
/// length, because issuers lengthen their keys without notice. The first shape that fits wins.
pub(super) type Shape = (&'static str, &'static [&'static str], Alphabet, usize);

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    ("1password-token", &["ops_eyJ"], Base64, 100),
    ("adobe-secret", &["p8e-"], UrlSafe, 32),
    ("age-secret-key", &["AGE-SECRET-KEY-1"], Upper, 58),
    ("alibaba-access-key", &["LTAI"], Alphanumeric, 16),
    ("anthropic-key", &["sk-ant-"], UrlSafe, 24),
    ("artifactory-token", &["AKCp", "cmVmdGtu"], Alphanumeric, 56),
    ("atlassian-token", &["ATATT3", "ATCTT3"], Base64, 60),
    ("aws-access-key", &["AKIA", "ASIA", "ABIA", "ACCA"], Upper, 16),
    ("aws-bedrock-key", &["ABSK", "bedrock-api-key-"], Base64, 100),
    ("buildkite-token", &["bkua_"], Hex, 40),
    ("cerebras-key", &["csk-"], Alphanumeric, 40),
    ("circleci-token", &["CCIPAT_", "CCIPRJ_"], UrlSafe, 40),
    ("clojars-token", &["CLOJARS_"], Hex, 60),
    ("cloudflare-key", &["v1.0-"], UrlSafe, 160),
    ("databricks-token", &["dapi"], Hex, 32),
    ("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64),
    ("discord-webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Address, 60),
    ("docker-token", &["dckr_pat_", "dckr_oat_"], UrlSafe, 24),
    ("doppler-token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], Dotted, 40),
    ("duffel-token", &["duffel_live_", "duffel_test_"], UrlSafe, 43),
    ("dynatrace-token", &["dt0c01."], Dotted, 80),
    ("easypost-key", &["EZAK", "EZTK"], Alphanumeric, 54),
    ("facebook-token", &["EAAM", "EAAC"], Alphanumeric, 100),
    ("figma-token", &["figd_"], UrlSafe, 36),
    ("flutterwave-key", &["FLWSECK-", "FLWSECK_TEST-"], UrlSafe, 32),
    ("fly-token", &["fm2_", "fm1a_", "fm1r_", "fo1_"], Base64, 40),
    ("frameio-token", &["fio-u-"], UrlSafe, 64),
    ("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphanumeric, 30),
    ("github-token", &["github_pat_"], UrlSafe, 40),
    ("gitlab-token", &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"], Dotted, 20),
    ("gitlab-token", &["glffct-", "glft-", "glimt-", "glagent-", "glsoat-", "GR1348941"], Dotted, 20),
    ("google-api-key", &["AIza"], UrlSafe, 30),
    ("google-client-secret", &["GOCSPX-"], UrlSafe, 24),
    ("google-oauth-token", &["ya29.", "1//0"], Dotted, 40),
    ("grafana-token", &["glsa_", "glc_"], Base64, 32),
    ("groq-key", &["gsk_"], Alphanumeric, 40),
    ("heroku-key", &["HRKU-"], UrlSafe, 36),
    ("hubspot-token", &["pat-na1-", "pat-eu1-"], UrlSafe, 36),
    ("huggingface-token", &["hf_", "api_org_"], Alphanumeric, 30),
    ("infracost-key", &["ico-"], Alphanumeric, 32),
    ("langsmith-key", &["lsv2_pt_", "lsv2_sk_"], UrlSafe, 32),
    ("linear-key", &["lin_api_", "lin_oauth_"], Alphanumeric, 32),
    ("mailgun-key", &["key-"], Hex, 32),
    ("mapbox-token", &["sk.eyJ"], Dotted, 40),
    ("netlify-token", &["nfp_"], Alphanumeric, 36),
    ("new-relic-key", &["NRAK-", "NRII-"], UrlSafe, 27),
    ("notion-token", &["ntn_", "secret_"], Alphanumeric, 43),
    ("npm-token", &["npm_"], Alphanumeric, 36),
    ("nvidia-key", &["nvapi-"], UrlSafe, 60),
    ("octopus-key", &["API-"], Upper, 26),
    ("openai-key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], UrlSafe, 24),
    ("openrouter-key", &["sk-or-v1-"], Hex, 64),
    ("openshift-token", &["sha256~"], UrlSafe, 43),
    ("perplexity-key", &["pplx-"], Alphanumeric, 40),
    ("pinecone-key", &["pcsk_"], UrlSafe, 50),
    ("planetscale-token", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], Dotted, 32),
    ("postman-key", &["PMAK-"], UrlSafe, 59),
    ("prefect-key", &["pnu_", "pnb_"], Alphanumeric, 36),
    ("pulumi-token", &["pul-"], Hex, 40),
    ("pypi-token", &["pypi-AgE"], UrlSafe, 50),
    ("readme-key", &["rdme_"], Alphanumeric, 70),
    ("replicate-token", &["r8_"], Alphanumeric, 37),
    ("rubygems-key", &["rubygems_"], Hex, 48),
    ("scalingo-token", &["tk-us-"], UrlSafe, 48),
    ("sendgrid-key", &["SG."], Dotted, 60),
    ("sendinblue-key", &["xkeysib-"], UrlSafe, 64),
    ("sentry-token", &["sntrys_", "sntryu_"], Base64, 60),
    ("shippo-token", &["shippo_live_", "shippo_test_"], Hex, 40),
    ("shopify-token", &["shpat_", "shpca_", "shppa_", "shpss_"], Hex, 32),
    ("slack-token", &["xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxe-", "xoxr-", "xoxs-", "xapp-"], UrlSafe, 24),
    ("slack-webhook", &["hooks.slack.com/services/", "hooks.slack.com/triggers/", "hooks.slack.com/workflows/"], Address, 40),
    ("sonar-token", &["squ_", "sqp_", "sqa_"], Hex, 40),
    ("sourcegraph-token", &["sgp_"], UrlSafe, 40),
    ("square-token", &["sq0atp-", "sq0csp-"], UrlSafe, 22),
    ("stripe-key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "sk_prod_"], Alphanumeric, 20),
    ("supabase-key", &["sbp_", "sb_secret_"], UrlSafe, 30),
    ("tailscale-key", &["tskey-"], UrlSafe, 30),
    ("tavily-key", &["tvly-"], UrlSafe, 30),
    ("teams-webhook", &["webhook.office.com/webhookb2/"], Address, 100),
    ("vault-token", &["hvs.", "hvb.", "hvr."], UrlSafe, 24),
    ("webhook-secret", &["whsec_"], Base64, 24),
    ("xai-key", &["xai-"], Alphanumeric, 60),
    // OpenAI's older form, which DeepSeek, Moonshot and many gateways took over.
    ("api-key", &["sk-"], UrlSafe, 30),
    ("api-key", &["sk-", "sk_"], Alphanumeric, 20),
];

const JWT: &str = "eyJ";
/// These have their tell in the middle.
const AZURE: &str = "8Q~";
const TELEGRAM: &str = ":AA";
const TERRAFORM: &str = ".atlasv1.";

pub(super) static OPENINGS: Openings = {
    let (mut openings, mut shape) = (Openings::EMPTY, 0);
    openings.add(JWT, 0);
    openings.add(TELEGRAM, 0);
    openings.add(TERRAFORM, 0);
    openings.add(AZURE, 0);
    while shape < SHAPES.len() {
        let mut prefix = 0;
        while prefix < SHAPES[shape].1.len() {
            openings.add(SHAPES[shape].1[prefix], shape);
            prefix += 1;
        }
        shape += 1;
    }
    openings
};

pub(super) fn find(text: &str, places: &[usize], hits: &mut Vec<Hit>) {
    let mut from = 0;
    for &start in places {
        let shapes = &SHAPES[OPENINGS.entries(&text.as_bytes()[start..])];
        if start >= from
            && !shapes.is_empty()
            && let Some(hit) = key_at(text, start, shapes)
        {
            from = hit.range.end;
            hits.push(hit);
        }
    }
}

fn key_at(text: &str, start: usize, shapes: &[Shape]) -> Option<Hit> {
    let rest = text.get(start..)?;
    if let Some(body) = rest.strip_prefix(AZURE) {
        let end =
            body.bytes().take(35).take_while(|&byte| Dotted.holds(byte) || byte == b'~').count();
        let first = start.checked_sub(3).filter(|first| text.is_char_boundary(*first))?;
        let is_key = (31..=34).contains(&end) && looks_random(&body[..end]);
        return is_key
            .then(|| Hit { kind: "azure-secret", range: first..start + AZURE.len() + end });
    }
    for (kind, tell, id, least) in
        [("telegram-token", TELEGRAM, Hex, 30), ("terraform-token", TERRAFORM, Alphanumeric, 60)]
    {
        if rest.starts_with(tell) {
            let first = run_start(text, start, |byte| id.holds(byte));
            let end = body_end(text, start + tell.len(), UrlSafe, least)?;
            return (8..=14).contains(&(start - first)).then_some(Hit { kind, range: first..end });
        }
    }
    if !opens_word(&text[..start]) {
        return None;
    }
    if rest.starts_with(JWT) {
        let end = body_end(text, start, Dotted, 36)?;
        let is_signed = text[start..end].matches('.').count() >= 2;
        return is_signed.then_some(Hit { kind: "jwt", range: start..end });
    }
    shapes.iter().find_map(|&(kind, prefixes, alphabet, least)| {
        let prefix =
            prefixes.iter().find(|prefix| rest.bytes().take(prefix.len()).eq(prefix.bytes()))?;
        let end = body_end(text, start + prefix.len(), alphabet, least)?;
        // A short prefix also turns up by chance, in names and in encoded data.
        let is_chance = match *prefix {
            "key-" | "sk-" | "sk_" | "secret_" => text[..start].ends_with(['-', '_', '/']),
            _ if prefix.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                is_in_encoded_data(text, start)
            }
            _ => false,
        };
        (!is_chance).then_some(Hit { kind, range: start..end })
    })
}

fn has_prefix(text: &str) -> bool {
    let mut prefixes = SHAPES[OPENINGS.entries(text.as_bytes())].iter().flat_map(|shape| shape.1);
    text.starts_with(JWT) || prefixes.any(|prefix| text.starts_with(prefix))
}

fn is_in_encoded_data(text: &str, at: usize) -> bool {
    const STRETCH: usize = 40;
    let before = text[..at].bytes().rev().take(STRETCH);
    before.take_while(|&byte| byte != b'=' && is_base64(byte)).count() == STRETCH
}

/// Whether a word can start after `before`. Escapes end in a letter or digit, yet part words.
fn opens_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', _, b'0'..=b'9', b'm'] => true,
        [.., b'[', b'm' | b'K'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Where the body of a key that starts at `from` ends, if it is one.
fn body_end(text: &str, from: usize, alphabet: Alphabet, least: usize) -> Option<usize> {
    /// Bounds the work that a text made of nothing but prefixes can cause.
    const SAMPLE: usize = 512;
    let holds = |byte| alphabet.holds(byte);
    let near = &text[..text.floor_char_boundary(from + SAMPLE)];
    let mut end = run_end(near, from, holds);
    let mut sample = text[from..end].to_owned();
    // A line may be wrapped before enough of the key has been seen.
    while sample.len() < least {
        let next = wrapped(near, end, holds).filter(|next| !is_readable(&text[next.clone()]))?;
        sample.push_str(&text[next.clone()]);
        end = next.end;
    }
    // Where the alphabet has punctuation, a long name of words would fit it too.
    let is_name = !matches!(alphabet, Hex | Upper) && is_readable(&sample);
    if is_blanked(&sample) || is_name {
        return None;
    }
    end = run_end(text, end, holds);
    if text[end..].starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return None;
    }
    while let Some(next) = wrapped(text, end, holds)
        && continues(text, end, &next)
        && !has_prefix(&text[next.start..])
    {
        end = next.end;
    }
    Some(text[..end].trim_end_matches('.').len())
}
