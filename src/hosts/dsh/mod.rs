//! The `dsh` format.
