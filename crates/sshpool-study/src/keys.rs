//! Settings by dotted key, and in words.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// Settings as `key=value, key=value`.
pub(crate) fn describe<'a>(settings: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let words: Vec<_> =
        settings.into_iter().map(|(key, value)| format!("{key}={}", show(value))).collect();
    words.join(", ")
}

/// A value as the user would type it.
pub(crate) fn show(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Nested tables as dotted keys: TOML nests a dotted key unless it is quoted.
pub(crate) fn flatten(table: &Map<String, Value>) -> BTreeMap<String, Value> {
    let mut flat = BTreeMap::new();
    for (key, value) in table {
        match value {
            Value::Object(inner) => {
                flat.extend(
                    flatten(inner)
                        .into_iter()
                        .map(|(rest, value)| (format!("{key}.{rest}"), value)),
                );
            }
            _ => flat.extend([(key.clone(), value.clone())]),
        }
    }
    flat
}
