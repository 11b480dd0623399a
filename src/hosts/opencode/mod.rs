//! The `opencode` format.
