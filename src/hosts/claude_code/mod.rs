//! The `claude-code` format.
