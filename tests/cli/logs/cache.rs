//! No result depends on the cache.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// What happens to the cache before a command.
#[derive(Debug, Clone, Copy)]
enum Harm {
    Delete,
    Cut(usize),
    ChangeDigit(usize),
}

impl Harm {
    fn apply(self, path: &Path) {
        if let Ok(entries) = fs::read_dir(path) {
            return entries.for_each(|entry| self.apply(&entry.unwrap().path()));
        }
        let Some(mut bytes) = fs::read(path).ok().filter(|bytes| !bytes.is_empty()) else { return };
        match self {
            Self::Delete => return fs::remove_file(path).unwrap(),
            Self::Cut(at) => bytes.truncate(at % bytes.len()),
            Self::ChangeDigit(at) => {
                let start = at % bytes.len();
                bytes[start..]
                    .iter_mut()
                    .filter(|byte| byte.is_ascii_digit())
                    .take(1)
                    .for_each(|digit| *digit ^= 1);
            }
        }
        fs::write(path, bytes).unwrap();
    }
}

/// What each command prints, and the refs at the end. Before each, one of three logs gains a turn.
fn results(steps: &[(usize, usize, Harm)], harms: bool) -> Vec<String> {
    let sandbox = Sandbox::new();
    let mut logs =
        [log_in(&sandbox.project, "a"), Log::new(Host::Codex, "b"), log_in(&sandbox.project, "c")];
    let mut printed = Vec::new();
    for (number, &(which, command, harm)) in steps.iter().enumerate() {
        let (id, reply) = (["a", "b", "c"][which], filler(&format!("okapi{number}"), 3000));
        if id == "c" && logs[2].to_string().is_empty() {
            logs[2] = logs[0].clone().forked_as(id);
        }
        logs[which] = logs[which].clone().turn(&format!("Step {number}."), &reply);
        let path = match id {
            "b" => sandbox.project.join(sandbox.write("b.jsonl", logs[which].to_string())),
            _ => file_under(&sandbox, &sandbox.project, id, &logs[which]),
        };
        if harms {
            harm.apply(&sandbox.project.join(".git/chapters/cache"));
        }
        let name = path.to_str().unwrap();
        let arguments: &[&str] = match command {
            0 | 1 if id != "b" => {
                after_turn(&sandbox, &path);
                continue;
            }
            2 => &["archive", "--all"],
            3 => &["status"],
            4 => &["search", "output"],
            5 => &["continue", name, "--dry-run"],
            _ => &["archive", name],
        };
        let run = sandbox.run(arguments);
        printed.push(format!(
            "{:?} {}",
            run.code,
            run.stdout.replace(sandbox.root.to_str().unwrap(), "")
        ));
    }
    sandbox.ok(&["archive", "--all"]);
    printed.push(sandbox.ok(&["log"]));
    printed
}

proptest! {
    #![proptest_config(Config { cases: 5, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_cache_can_be_deleted_or_scrambled_between_any_two_commands(
        steps in prop::collection::vec(
            (0..3_usize, 0..7_usize, prop_oneof![Just(Harm::Delete), any::<usize>().prop_map(Harm::Cut), any::<usize>().prop_map(Harm::ChangeDigit)]),
            12,
        )
    ) {
        prop_assert_eq!(results(&steps, true), results(&steps, false));
    }
}
