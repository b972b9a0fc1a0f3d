//! JSON Lines: a graph on each line, under the names that PyTorch Geometric uses.

use serde_json::value::RawValue;

use super::{
    Format,
    files::{Entry, Files, starting},
    json::{Object, blank_if_nan, is_node_link, list, scalar, scalars, targets, with_python_words},
    numbers::{count, filled_lines},
    parts::{only_or_parts, part_of},
};
use crate::{
    DatasetBuilder, Kind, Part, Result,
    build::Declared,
    column::Side,
    dataset::Listing,
    error::{ensure, invalid},
    limits,
    text::{listed, quoted, same_id, target_position},
};

pub(super) const FORMAT: Format = Format { name: "JSON Lines", find, read };

/// The keys that hold columns. The first of each is the name of its block.
const BLOCKS: [(&[&str], Side, Kind); 5] = [
    (&["node_labels"], Side::Node, Kind::Categorical),
    (&["node_feat", "x"], Side::Node, Kind::Numeric),
    (&["edge_labels"], Side::Edge, Kind::Categorical),
    (&["edge_attr"], Side::Edge, Kind::Numeric),
    (&["edge_weight"], Side::Edge, Kind::Numeric),
];

/// Whether a key has a meaning of its own, and so cannot hold a column of the graph.
pub(crate) fn is_reserved(key: &str) -> bool {
    let own = [
        "id",
        "y",
        "label",
        "split",
        "group",
        "directed",
        "num_nodes",
        "node_ids",
        "edges",
        "edge_index",
    ];
    own.contains(&key) || BLOCKS.iter().any(|(keys, ..)| keys.contains(&key))
}

fn find(files: &Files) -> Result<Vec<&Entry>> {
    if let [only] = &files.0[..]
        && only.extension() == "jsonl"
        && !is_node_link(&only.head()?)
    {
        return Ok(vec![only]);
    }
    let all = || files.with_extension(&["jsonl", "ndjson", "json"]);
    let found = starting(all(), |head| {
        // Among other files, only JSON with edges is a data set.
        let has_edges = head.contains("\"edge_index\"") || head.contains("\"edges\"");
        head.starts_with(['{', '[']) && !is_node_link(head) && (has_edges || files.0.len() == 1)
    })?;
    if found.len() < 2 {
        return Ok(found);
    }
    // A part of a split must not go missing because its first edges lie beyond its head.
    let is_found = |entry: &Entry| found.iter().any(|other| other.shown == entry.shown);
    let is_part = |entry: &Entry| part_of(entry).is_some() && entry.extension() == "jsonl";
    Ok(all().filter(|entry| is_found(entry) || is_part(entry)).collect())
}

fn read(_: &Files, found: &[&Entry], builder: &mut DatasetBuilder) -> Result<()> {
    for (entry, part) in only_or_parts(found, builder)? {
        filled_lines(entry, builder, |builder, line| {
            builder.end_chunk_if_full()?;
            // Tried apart first, so that a bad line leaves no half of a graph behind.
            if builder.config.skip_bad
                && let Err(error) = read_line(line, part, &mut builder.successor())
            {
                return builder.skip_graph(id_of(line), error).map(drop);
            }
            read_line(line, part, builder)
        })?;
    }
    builder.check_targets_seen()
}

/// The id of a bad line, if that much of it can be read.
pub(super) fn id_of(line: &str) -> Option<String> {
    let line = with_python_words(line);
    let id = Object::parse(&line).ok()?.take(&["id"])?;
    Some(scalar(id, "id").ok()?.text.into_owned()).filter(|id| !id.is_empty())
}

/// `part` is that of the line's file.
pub(super) fn read_line(
    line: &str,
    part: Option<Part>,
    builder: &mut DatasetBuilder,
) -> Result<()> {
    // Files that were joined keep a byte-order mark where each began.
    let line = with_python_words(line.trim_start_matches('\u{feff}'));
    ensure!(
        line != "{" && !line.starts_with('['),
        "JSON Lines has one whole graph, an object, on each line; this is a list or is spread over several lines"
    );
    let mut object = Object::parse(&line)?;
    // A feature may also be the group, which is then taken from the object.
    let group = object.0.iter().find(|(key, _)| key == builder.config.group_column()).cloned();
    let graph = read_graph(&mut object, builder)?;
    object.0.extend(group.filter(|(key, _)| builder.config.is_graph_feature(key)));
    builder.heads[graph].part = builder.heads[graph].part.or(part);
    read_targets(&mut object, graph, builder)?;
    object.0.into_iter().try_for_each(|(key, value)| set_graph_column(builder, graph, &key, value))
}

fn set_graph_column(
    builder: &mut DatasetBuilder,
    graph: usize,
    key: &str,
    value: &RawValue,
) -> Result<()> {
    if builder.config.is_graph_feature(key) {
        let values: Vec<_> = targets(value, key)?.into_iter().map(blank_if_nan).collect();
        return builder.set_graph_column(graph, key, &values);
    }
    match scalar(value, key) {
        Ok(value) => builder.set_graph_column(graph, key, &[blank_if_nan(value)])?,
        Err(_) => builder.warn_unused("key", key),
    }
    Ok(())
}

fn read_targets(object: &mut Object, graph: usize, builder: &mut DatasetBuilder) -> Result<()> {
    for (pick, key) in builder.targets.picks.clone().iter().enumerate() {
        if target_position(key).is_none()
            && let Some(value) = object.take(&[key])
        {
            builder.set_picked_target(graph, pick, &targets(value, key)?)?;
        }
    }
    if builder.targets.wants_unnamed()
        && let Some(value) = object.take(&["y", "label"])
    {
        builder.set_targets(graph, &targets(value, "y")?)?;
    }
    Ok(())
}

fn read_graph(object: &mut Object, builder: &mut DatasetBuilder) -> Result<usize> {
    let has_arcs = object.0.iter().any(|(key, _)| key == "edge_index");
    let edges = read_edges(object)?;
    let group_key = builder.config.group_column().to_owned();
    let mut text = |key| {
        object.take(&[key]).map(|value| scalar(value, key).map(|typed| typed.text)).transpose()
    };
    let (id, split, group, size) =
        (text("id")?, text("split")?, text(&group_key)?, text("num_nodes")?);
    let graph = builder.add_graph(id.filter(|id| !id.is_empty()).map(String::from))?;
    builder.set_split(graph, &split.unwrap_or_default())?;
    builder.set_group(graph, &group.unwrap_or_default());
    builder.heads[graph].listing = match (object.take(&["directed"]).map(RawValue::get), has_arcs) {
        (Some("true"), _) => Listing::Directed,
        (Some("false"), false) => Listing::Undirected,
        (Some("false"), true) => Listing::BothWays,
        (_, true) => Listing::Arcs,
        (_, false) => Listing::Unknown,
    };

    let mut rows_of =
        |keys: &[&str]| object.take(keys).map_or(Ok(Vec::new()), |v| list(v, keys[0]));
    let node_ids = rows_of(&["node_ids"])?;
    let blocks = BLOCKS.iter().map(|(keys, ..)| rows_of(keys)).collect::<Result<Vec<_>>>()?;
    let feature_rows =
        [&blocks[0], &blocks[1], &node_ids].map(Vec::len).into_iter().find(|&n| n > 0);
    let size = match size {
        Some(size) => count(&size, "`num_nodes`")?,
        None => feature_rows.unwrap_or_else(|| {
            edges.iter().map(|&(a, b)| a.max(b).saturating_add(1)).max().unwrap_or(0)
        }),
    };
    let nodes = builder.add_nodes(graph, size)?;
    ensure!(
        [0, size].contains(&node_ids.len()),
        "`node_ids` has {} for {size} nodes",
        node_ids.len()
    );
    let node_ids = node_ids.into_iter().map(|id| Ok(same_id(&scalar(id, "node_ids")?.text).into()));
    builder.heads[graph].node_ids = node_ids.collect::<Result<_>>()?;

    let first_edge = builder.row_count(Side::Edge);
    for &(a, b) in &edges {
        builder.add_edge_within(&nodes, a, b)?;
    }
    let rows = [nodes, first_edge..first_edge + edges.len()];
    for ((keys, side, kind), values) in BLOCKS.into_iter().zip(blocks) {
        let (block, rows) = (keys[0], &rows[side as usize]);
        builder.expect_rows(side, block, rows, values.len())?;
        for (row, value) in rows.clone().zip(values) {
            builder.set_row(side, block, Declared::Format(kind), row, &scalars(value, block)?)?;
        }
    }
    Ok(graph)
}

fn read_edges(object: &mut Object) -> Result<Vec<(usize, usize)>> {
    match (object.take(&["edge_index"]), object.take(&["edges"])) {
        (Some(index), None) => match list(index, "edge_index")?[..] {
            [] => Ok(Vec::new()),
            [sources, targets] => {
                let (sources, targets) = (nodes(sources)?, nodes(targets)?);
                let lengths = (sources.len(), targets.len());
                ensure!(
                    lengths.0 == lengths.1,
                    "`edge_index` has {} sources but {} targets",
                    lengths.0,
                    lengths.1
                );
                Ok(sources.into_iter().zip(targets).collect())
            }
            _ => Err(invalid!(
                "`edge_index` must be [sources, targets]; a list of pairs goes under `edges`"
            )),
        },
        (None, Some(pairs)) => {
            let pair = |value| match list(value, "edges")?[..] {
                [a, b] => Ok((node(a)?, node(b)?)),
                _ => Err(invalid!("`edges` must hold pairs of nodes, not {}", quoted(value.get()))),
            };
            list(pairs, "edges")?.into_iter().map(pair).collect()
        }
        (Some(_), Some(_)) => Err(invalid!("a graph has `edge_index` or `edges`, not both")),
        (None, None) => Err(invalid!(
            "a graph needs `edge_index` or `edges`, but its keys are {}",
            listed(object.0.iter().map(|(key, _)| key))
        )),
    }
}

fn node(value: &RawValue) -> Result<usize> {
    count(&scalar(value, "a node")?.text, "a node")
}

fn nodes(row: &RawValue) -> Result<Vec<usize>> {
    limits::ITEMS.check(memchr::memchr_iter(b',', row.get().as_bytes()).count() + 1)?;
    serde_json::from_str(row.get())
        .or_else(|_| list(row, "edge_index")?.into_iter().map(node).collect())
}
