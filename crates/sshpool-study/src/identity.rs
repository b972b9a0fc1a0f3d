//! Names and seeds that follow from a value, and are the same on every machine.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// JSON of records, which have no map keys but text and so always serialise.
pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records serialise")
}

fn hash(value: &impl Serialize) -> u128 {
    let hash = Sha256::digest(json(value));
    u128::from_be_bytes(std::array::from_fn(|byte| hash[byte]))
}

/// A name for `value` that is the same on every machine.
pub(crate) fn digest(value: &impl Serialize) -> String {
    format!("{:032x}", hash(value))
}

/// A seed that depends on `value` alone. It has 63 bits, so that TOML can hold it.
pub(crate) fn derive_seed(value: &impl Serialize) -> u64 {
    (hash(value) >> 65) as u64
}
