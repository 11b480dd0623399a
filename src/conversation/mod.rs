//! The host-neutral model. Every log is read into these types, and every chapter holds them.

mod arguments;
mod entry;
mod event;
mod session;
mod step;

pub use arguments::rename_keys;
pub use entry::{Citation, Content, Entry, Kind, Part, Slot};
pub use event::{Event, Fact, Outcome, Verdict};
pub use session::{Checkout, Copied, Header, SessionKey};
pub use step::{Facts, Step};
