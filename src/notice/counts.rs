//! The exact tokens of list lines. A path's notices share nearly all their lines, so a caller can
//! keep these from one notice to the next.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::parallel;
use crate::tokens::Tokenizer;

const LINES_WORTH_A_THREAD: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct LineCounts {
    tokenizer: Tokenizer,
    by_hash: HashMap<u64, usize>,
}

impl LineCounts {
    /// The tokens of each line, of which only the new ones are counted.
    pub(super) fn of(&mut self, lines: &[&str], tokenizer: Tokenizer) -> Vec<usize> {
        if self.tokenizer != tokenizer {
            *self = Self { tokenizer, ..Self::default() };
        }
        let hashes = Vec::from_iter(lines.iter().copied().map(hash));
        let new = hashes.iter().zip(lines).filter(|(hash, _)| !self.by_hash.contains_key(hash));
        let new = Vec::from_iter(HashMap::<_, _>::from_iter(new));
        let counted = parallel::map(&Vec::from_iter(new.chunks(LINES_WORTH_A_THREAD)), |batch| {
            Vec::from_iter(batch.iter().map(|(hash, line)| (**hash, tokenizer.count(line))))
        });
        self.by_hash.extend(counted.into_iter().flatten());
        hashes.iter().map(|hash| self.by_hash[hash]).collect()
    }
}

fn hash(line: &str) -> u64 {
    u64::from_be_bytes(*Sha256::digest(line).first_chunk().expect("a digest has 32 bytes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_were_kept_serve_only_their_own_lines_and_tokenizer() {
        let lines = ["1. Один дом\n", "2. A longer line than that one\n", "1. Один дом\n"];
        let exact = |tokenizer: Tokenizer| lines.map(|line| tokenizer.count(line));
        assert_ne!(exact(Tokenizer::O200k), exact(Tokenizer::Cl100k));
        let mut counts = LineCounts::default();
        counts.of(&lines[..1], Tokenizer::O200k);
        for tokenizer in [Tokenizer::O200k, Tokenizer::Cl100k] {
            counts = serde_json::from_str(&serde_json::to_string(&counts).unwrap()).unwrap();
            assert_eq!(counts.of(&lines, tokenizer), exact(tokenizer));
        }
    }
}
