//! What is needed to archive one log of a batch.

use std::collections::HashSet;

use super::relatives::Relatives;
use super::{Options, Range};
use crate::conversation::SessionKey;
use crate::logs::Log;
use crate::store::Transaction;

pub struct Job<'a> {
    pub log: &'a Log,
    pub options: &'a Options,
    pub ranges: Option<&'a [Range]>,
    pub transaction: &'a Transaction<'a>,
    pub relatives: &'a Relatives,
    /// The sessions that this run has archived only in part.
    pub unfinished: &'a HashSet<SessionKey>,
    /// Called after each chapter.
    pub tick: &'a (dyn Fn() + Sync),
}
