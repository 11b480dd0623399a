//! A call's arguments. Models send `"5"` or `5.0` for 5, and `null` or `""` for nothing.

use std::fmt::Display;
use std::str::FromStr;

use rmcp::model::JsonObject;
use serde_json::Value;

use crate::error::{Error, Result};

pub struct Arguments(pub JsonObject);

impl Arguments {
    pub fn optional<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, str::parse)
    }

    pub fn parsed<T, E: Display>(
        &self,
        name: &str,
        parse: fn(&str) -> std::result::Result<T, E>,
    ) -> Result<Option<T>> {
        let text = match self.0.get(name) {
            None | Some(Value::Null) => return Ok(None),
            Some(Value::String(text)) if text.is_empty() => return Ok(None),
            Some(Value::String(text)) => text.clone(),
            Some(Value::Number(number)) => number.to_string().trim_end_matches(".0").to_owned(),
            Some(other) => other.to_string(),
        };
        parse(&text).map(Some).map_err(|cause| {
            Error::usage(format!("{name} cannot be {text:?}: {cause}"))
                .with_hint("mend it and call again")
        })
    }

    pub fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| {
            Error::usage(format!("{name} is missing")).with_hint("call again with it")
        })
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.optional(name)
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.optional(name)?.unwrap_or(false))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_whole_number_is_understood_however_it_is_written() {
        let read =
            |value| Arguments(JsonObject::from_iter([("n".into(), value)])).optional("n").ok();
        assert_eq!([json!(50), json!("50"), json!(50.0)].map(read), [Some(Some(50_usize)); 3]);
        assert_eq!([json!(""), json!(null), json!(0.5)].map(read), [Some(None), Some(None), None]);
    }
}
