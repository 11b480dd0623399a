//! Reads much of the store in little memory.

use crate::store::Store;

/// The pages of a pack that a reader has touched count as memory until it is dropped.
const READS_BEFORE_REOPENING: usize = 96;

pub struct ReopeningReader {
    store: Store,
    reads: usize,
}

impl ReopeningReader {
    pub fn of(store: &Store) -> Self {
        Self { store: store.reopened(), reads: 0 }
    }

    /// The store, for one read.
    pub fn store(&mut self) -> &Store {
        if self.reads == READS_BEFORE_REOPENING {
            *self = Self::of(&self.store);
        }
        self.reads += 1;
        &self.store
    }
}
