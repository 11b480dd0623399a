//! A file that grows by rows. Each starts with a newline, so that a torn one cannot spoil the next.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use super::durable;
use crate::error::{IoContext, Result};

pub fn read(path: &Path) -> Result<Option<String>> {
    Ok(durable::read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

/// Adds `rows` durably. A file that is not there yet starts with `earlier`.
pub fn append(path: &Path, earlier: &str, rows: &str) -> Result<()> {
    match File::options().append(true).open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            durable::replace(path, [earlier, rows].concat())
        }
        file => file
            .and_then(|mut file| file.write_all(rows.as_bytes()).and_then(|()| file.sync_data()))
            .or_cannot("write", path),
    }
}
