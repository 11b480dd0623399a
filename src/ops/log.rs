//! The family tree of sessions.

use crate::context::Context;
use crate::error::Result;
use crate::family::{self, Member};

pub fn family_tree(cx: &Context) -> Result<Vec<Member>> {
    family::tree(&cx.past_damage())
}
