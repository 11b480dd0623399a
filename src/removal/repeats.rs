//! Finds the values that this machine has caught or removed where they were archived before it knew
//! them, or on a machine that did not.

use serde::{Deserialize, Serialize};

use super::scan::{self, Finding};
use crate::error::Result;
use crate::secrets::Redactor;
use crate::store::{Refs, Store, shared_refs};
use crate::vault;

const SCANNED: &str = "scanned.json";

/// These refs lead to none of that many values.
#[derive(Serialize, Deserialize)]
struct Scanned {
    values: usize,
    refs: Refs,
}

/// Reads the whole archive once for each time that values were added, and else only what is new.
pub fn find(store: &Store, redactor: &Redactor) -> Result<Vec<Finding>> {
    vault::load_values(store, redactor)?;
    let scanned: Option<Scanned> = store.read_cache(SCANNED);
    if scanned.is_none() {
        vault::learn_all(store, redactor)?;
    }
    let (values, refs) = (redactor.known_count(), shared_refs(store)?);
    let find = |text: &str| redactor.find_known(text);
    let findings = match scanned.filter(|scanned| scanned.values == values) {
        Some(scanned) if values == 0 || scanned.refs == refs => return Ok(Vec::new()),
        Some(scanned) => {
            let (old, tips) = (scanned.refs.into_values(), refs.values().copied());
            scan::commits(store, &find, &scan::between(store, store.git_dir(), old, tips)?)?
        }
        None if values == 0 => Vec::new(),
        None => scan::everything(store, &find)?,
    };
    if findings.is_empty() {
        let refs = if values == 0 { Refs::new() } else { refs };
        store.write_cache(SCANNED, &Scanned { values, refs });
    }
    Ok(findings)
}
