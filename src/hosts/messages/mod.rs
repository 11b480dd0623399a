//! The `messages` format.
