//! What a text is, judged by its words. A wrong judgement changes which text outlasts which, or
//! has a check called doubtful, and never changes what an excerpt says.

use super::shell::own_lines;
use crate::tokens::{estimate, head};

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '\'' | '’'));
    words
        .filter(|word| !word.is_empty())
        .map(|word| word.to_lowercase().replace('’', "'"))
        .collect()
}

/// The words of the first `size` tokens of `text`, with a space around each.
fn spaced(text: &str, size: usize) -> String {
    format!(" {} ", words(head(text, size)).join(" "))
}

/// Whether `spaced` holds one of the `|`-separated phrases.
fn holds(spaced: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| spaced.contains(phrase))
}

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// 3 for a sentence that forbids or lays down a rule, 2 for a correction, 1 for a preference.
pub fn force(sentence: &str) -> u8 {
    const RULES: &str = " never | do not | must | mustn't | always | from now on | avoid | no more |\
         under no | not allowed | forbidden | off limits | hands off | shouldn't | should not |\
         let's not | no need | don't want | remember | add rule | without changing | unchanged |\
         without touching | untouched | niemals | nicht | keine | immer | jamais | toujours |\
         nunca | siempre | sempre | não | не | никогда | нельзя | всегда |不要|不能|禁止|必须|不准|\
        ないで|必ず|마세요|말고|반드시";
    const CORRECTIONS: &str = " instead | rather | wrong | not correct | not what | i said |\
         i meant | i told | actually | revert | undo | stop | only | no longer ";
    const PREFERENCES: &str =
        " make sure | prefer | keep | leave | ensure | should | i want | use ";
    let spaced = spaced(sentence, 120);
    // "I don't know" forbids nothing.
    let mut negations = [" don't ", " dont "].iter().flat_map(|word| spaced.match_indices(word));
    let subjects = [" i", " they", " that", " which", " why"];
    let forbids = negations.any(|(at, _)| !subjects.iter().any(|it| spaced[..at].ends_with(it)));
    match () {
        () if forbids || holds(&spaced, RULES) => 3,
        () if spaced.contains(" leave ") && holds(&spaced, " alone | as is | as it ") => 3,
        () if spaced.starts_with(" no ") || holds(&spaced, CORRECTIONS) => 2,
        () => u8::from(holds(&spaced, PREFERENCES) || is_heading(sentence)),
    }
}

/// 2 for a sentence of a reply that gives a cause, a choice or what is left, 1 for a heading.
pub fn reason(sentence: &str) -> u8 {
    const CAUSES: &str = " because | so that | root cause | the cause | caused by | the reason |\
         the problem | the issue is | the bug is | the fix | simplest fix | turns out | which means |\
         that's why | can't | cannot ";
    const CHOICES: &str = " instead | rather than | decided | decision | chose | i recommend |\
         deliberate| intentional| on purpose | trade off | tradeoff ";
    const LEFT: &str = " still need| still fail| still to | remaining | not yet | haven't |\
         i didn't | i did not | i left | next step| follow up | caveat ";
    let spaced = spaced(sentence, 120);
    match [CAUSES, CHOICES, LEFT].iter().any(|phrases| holds(&spaced, phrases)) {
        true => 2,
        false => is_heading(sentence).into(),
    }
}

/// A Markdown heading, or the bold words that open an item.
fn is_heading(line: &str) -> bool {
    line.starts_with("##") || line.trim_start_matches(['-', ' ']).starts_with("**")
}

/// 2 for a line of output that reports a failure, 1 for one that may explain it.
pub fn alarm(line: &str) -> u8 {
    const FAILURES: &str = "error | fail | failed | failure | panic| fatal |exception | conflict ";
    let spaced = spaced(line, 120);
    if holds(&spaced, FAILURES) {
        return 2;
    }
    let names_a_line = head(line, 120).split(':').skip(1).any(|field| field.parse::<u32>().is_ok());
    u8::from(names_a_line || holds(&spaced, " expected | assert| cannot | undefined "))
}

/// How a check ended whose exit code was 0, if that is only a pipe's and the output says otherwise.
pub fn piped(command: &str, output: &str) -> Option<&'static str> {
    let is_piped = command.contains(" | ") && !command.contains("pipefail") && is_check(command);
    let alarms = |line: &str| alarm(line) > 0 && !line.contains(" 0 fail");
    (is_piped && output.lines().any(alarms)).then_some("may have failed behind a pipe")
}

/// A slash command, or a shell command that the user ran with `!`.
pub fn is_command(prompt: &str) -> bool {
    let name = prompt.split_whitespace().next().unwrap_or_default();
    name.starts_with('!') || name.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']))
}

/// `continue`, `yes please`, `try again`: a prompt that asks for nothing of its own.
pub fn only_assents(prompt: &str) -> bool {
    const WORDS: &str = "again ahead all and carry continue cool do fine for from go going good \
        great it just keep k left let's lets looks next now off ok okay on please proceed resume \
        retry sounds sure thank thanks that then this try up we where with work y yeah yep yes you \
        pick ja weiter oui sí si continúa да продолжай 继续 好 好的 はい 続けて 계속";
    prompt.len() < 80 && words(prompt).iter().all(|word| among(WORDS, word))
}

/// Whether a prompt is too short, or too much of an answer, to be understood alone.
pub fn is_reply(prompt: &str) -> bool {
    const OPENINGS: &str = "yes yeah yep ok okay no nope sure continue retry both option";
    match estimate(prompt) {
        ..=7 => true,
        8..=30 => {
            only_assents(prompt) || words(prompt).first().is_some_and(|it| among(OPENINGS, it))
        }
        _ => false,
    }
}

/// A short question, as opposed to a request that is put as one.
pub fn is_question(prompt: &str) -> bool {
    let spaced = spaced(prompt, 60);
    let asks = prompt.len() < 200 && prompt.trim_end().ends_with(['?', '？']);
    holds(&spaced, " btw | by the way ")
        || asks && !holds(&spaced, " can you | could you | can we | could we | please ")
}

/// Whether a shell command runs tests, a build or a linter.
pub fn is_check(command: &str) -> bool {
    const CHECKERS: &str = "pytest jest vitest mocha rspec phpunit ctest tox nox tsc eslint ruff \
        mypy pyright flake8 pylint rubocop golangci-lint shellcheck make ninja xcodebuild";
    const RUNNERS: &str = "cargo go npm npx pnpm yarn bun deno mise just task uv poetry python \
        python3 node dotnet mvn mvnw gradle gradlew swift zig mix bundle rake bazel cmake dart \
        flutter composer sbt sh bash";
    const JOBS: &str =
        "test build lint check vet clippy nextest unittest typecheck compile verify ci";
    let is_job = |word: &str| {
        word.split([':', '-', '_', '.']).any(|part| among(JOBS, part.trim_end_matches('s')))
    };
    own_lines(command).flat_map(|line| line.split([';', '&', '|', '('])).any(|simple| {
        let is_prefix = |word: &&str| {
            word.contains('=')
                || among("time timeout env nice", word)
                || word.parse::<u32>().is_ok()
        };
        let mut words = simple.split_whitespace().skip_while(is_prefix);
        let path = words.next().unwrap_or_default();
        let program = path.rsplit('/').next().unwrap_or_default();
        among(CHECKERS, program)
            || path.contains('/') && is_job(program)
            || among(RUNNERS, program)
                && words.take(3).any(|word| is_job(word) || among(CHECKERS, word))
    })
}

/// The first `most` names that `code` defines, each once.
pub fn definitions<'a>(code: impl Iterator<Item = &'a str>, most: usize) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let names = code.filter_map(definition).filter(|name| seen.insert(*name));
    names.take(most).map(str::to_owned).collect()
}

/// The name that a line of code defines, if it opens a function, a type or a constant.
pub fn definition(line: &str) -> Option<&str> {
    const MODIFIERS: &str =
        "pub pub(crate) pub(super) export default async static public private protected abstract";
    const KEYWORDS: &str = "fn func def function class struct enum trait interface type fun";
    // Tools that read a file number its lines, and a search puts the path before the number.
    let is_numbered = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit());
    let found =
        line.split_once(':').filter(|(path, rest)| !path.contains(' ') && is_numbered(rest));
    let code = found.map_or(line, |(_, rest)| rest);
    let code = code.trim_start_matches(|c: char| !c.is_alphabetic() && !"/#*\"'".contains(c));
    let (mut word, mut rest) = code.split_once(' ')?;
    while among(MODIFIERS, word) {
        (word, rest) = rest.split_once(' ')?;
    }
    let is_global = word == "const" && !line.starts_with(char::is_whitespace);
    (is_global || among(KEYWORDS, word)).then_some(())?;
    // A Go method's receiver comes before its name.
    let rest = if rest.starts_with('(') { rest.split_once(") ")?.1 } else { rest };
    let (name, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    let is_code = after.contains(['(', '{', '=', '<', ':']);
    (is_code && name.len() > 1).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prohibition_outranks_a_correction_and_a_remark() {
        let sentences = [
            "Please don’t touch the schema.",
            "Leave the parser alone",
            "No, the other file.",
            "I don't know why it hangs",
        ];
        assert_eq!(sentences.map(force), [3, 3, 2, 0]);
    }

    #[test]
    fn checks_are_told_from_commands_that_only_name_them() {
        let checks = ["cd a && CI=1 npm run test:unit", "python -m pytest -q", "./run_tests.sh"];
        let others = ["cat tests/test_a.py", "git commit -m 'go test'", "cat > a <<E\nmake\nE"];
        assert_eq!((checks.map(is_check), others.map(is_check)), ([true; 3], [false; 3]));
    }

    #[test]
    fn definitions_are_named() {
        let code = "func (s *Store) Save(x int) {\n  pub async fn load<T>(\ntype the name\n\
            src/a.py:12:def parse(text):\n    13→def parse(text):";
        assert_eq!(definitions(code.lines(), 9), ["Save", "load", "parse"]);
    }
}
