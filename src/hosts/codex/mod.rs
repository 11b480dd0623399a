//! The `codex` format.
