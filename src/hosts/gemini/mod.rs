//! The `gemini` format.
