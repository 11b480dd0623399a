//! Removal on request: the only way in which the archive's history ever changes.
//!
//! A tombstone says what goes. Every clone applies all the tombstones that it knows to all the
//! commits that it has or is offered, and so arrives at the same history as every other.

mod cuts;
pub mod family;
mod placeholder;
pub mod private;
pub mod recovery;
pub mod renames;
pub mod repeats;
mod revise;
mod rewrite;
pub mod scan;
mod search;
pub mod session;
pub mod sweep;
#[cfg(test)]
pub mod tests;
mod tombstones;
pub mod value;

pub use self::revise::Remover;
pub use self::rewrite::{Applied, Rewrite};
pub use self::tombstones::{Removals, tombstone_id};
