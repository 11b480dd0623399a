//! Removal on request: the only way in which the archive's history ever changes.
//!
//! A tombstone says what goes. Every clone applies all the tombstones that it knows to all the
//! commits that it has or is offered, and so arrives at the same history as every other.

mod cuts;
pub mod family;
mod placeholder;
mod revise;
mod rewrite;
pub mod scan;
pub mod session;
pub mod sweep;
mod tombstones;
pub mod value;

pub use self::revise::Remover;
pub use self::rewrite::Rewrite;
pub use self::tombstones::{Removals, tombstone_id};
