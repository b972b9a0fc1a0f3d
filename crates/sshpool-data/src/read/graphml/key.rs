//! The declaration of an attribute, and what its type makes of a value.

use std::borrow::Cow;

use crate::{
    read::vector,
    token::{Typed, truth},
};

pub(super) struct Key {
    pub id: String,
    /// None for a drawing program's own data.
    pub name: Option<String>,
    pub domain: String,
    pub value_type: String,
    pub default: Option<String>,
}

pub(super) enum Value<'a> {
    One(Typed<'a>),
    Many(Vec<Cow<'a, str>>),
}

impl Key {
    pub fn is_for(&self, domain: &str) -> bool {
        self.domain == domain || self.domain == "all"
    }

    pub fn is_string(&self) -> bool {
        self.value_type == "string"
    }

    pub fn value<'a>(&self, text: &'a str) -> Value<'a> {
        // GraphML has no vectors. graph-tool adds types for them, and others write them as strings.
        match (self.value_type.as_str(), text) {
            ("string" | "vector_string" | "", _) => match vector::in_string(text) {
                Some(items) => Value::Many(items.into_iter().map(Cow::from).collect()),
                None if self.value_type.is_empty() => Value::One(Typed::bare(text)),
                None => Value::One(Typed::string(text)),
            },
            (name, _) if name.starts_with("vector_") => {
                Value::Many(vector::items(text).map(in_decimal).collect())
            }
            ("boolean", "1") => Value::One(Typed::bare("true")),
            ("boolean", "0") => Value::One(Typed::bare("false")),
            _ => Value::One(Typed::bare(in_decimal(text))),
        }
    }

    /// The value of a node or an edge under [`crate::Reading::First`].
    pub fn value_by_first_rules<'a>(&self, text: &'a str) -> Value<'a> {
        Value::One(match (self.value_type.as_str(), truth(text.trim())) {
            ("string", _) => Typed::string(text),
            ("boolean", Some(truth)) => Typed::bare(if truth { "1" } else { "0" }),
            _ => Typed::bare(text),
        })
    }
}

/// graph-tool writes floats in hexadecimal.
fn in_decimal(text: &str) -> Cow<'_, str> {
    vector::hexadecimal(text).map_or(text.into(), |value| value.to_string().into())
}
