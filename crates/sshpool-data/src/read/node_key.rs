//! Which key of node-link JSON holds the ids that its edges use.

use rustc_hash::FxHashSet;
use serde_json::value::RawValue;

use super::json::{Object, scalars};
use crate::{
    Result,
    error::invalid,
    text::{quoted, same_id},
};

/// What people choose in place of `id`, the likeliest first.
const USUAL: [&str; 8] = ["id", "name", "key", "node", "node_id", "_id", "index", "idx"];

/// NetworkX writes an id that is a tuple as a list.
pub(super) fn id_of(value: &RawValue) -> Result<String> {
    let parts: Vec<_> = scalars(value, "id")?.into_iter().map(|part| part.text).collect();
    Ok(parts.join(", "))
}

/// `None` if the edges give positions, as D3 has them.
pub(super) fn key_of_ids(nodes: &[&RawValue], edges: &[&RawValue]) -> Result<Option<String>> {
    let Some(first) = nodes.first() else { return Ok(None) };
    let keys: Vec<_> = Object::parse(first.get())?.0.into_iter().map(|(key, _)| key).collect();
    if keys.iter().any(|key| key == "id") {
        return Ok(Some("id".into()));
    }
    let ends = ["source", "target"].map(|end| values_under(end, edges).unwrap_or_default());
    // A key's values, if they tell the nodes apart and the edges use no others.
    let ids_under = |key: &str| {
        values_under(key, nodes).filter(|ids| {
            let distinct: FxHashSet<_> = ids.iter().collect();
            distinct.len() == ids.len() && ends.iter().flatten().all(|end| distinct.contains(end))
        })
    };
    let mut usual =
        USUAL.iter().filter_map(|name| keys.iter().find(|key| key.eq_ignore_ascii_case(name)));
    if let Some(key) = usual.find(|key| ids_under(key).is_some()) {
        return Ok(Some(key.clone()));
    }
    if edges.is_empty() {
        return Ok(None);
    }
    let positions: Vec<_> = (0..nodes.len()).map(|position| position.to_string()).collect();
    let may_be_positions =
        ends.iter().flatten().all(|end| end.parse().is_ok_and(|at: usize| at < nodes.len()));
    match keys.iter().find(|key| ids_under(key).is_some_and(|ids| ids != positions)) {
        Some(key) if may_be_positions => Err(invalid!(
            "the nodes have no `id`, and the edges may give either their positions or their {}; \
             give each node an `id`",
            quoted(key)
        )),
        key => Ok(key.cloned()),
    }
}

/// Each object's value under `key`, if all have one.
fn values_under(key: &str, objects: &[&RawValue]) -> Option<Vec<String>> {
    let value = |object: &&RawValue| {
        let id = id_of(Object::parse(object.get()).ok()?.take(&[key])?).ok()?;
        Some(same_id(&id).to_owned())
    };
    objects.iter().map(value).collect()
}
