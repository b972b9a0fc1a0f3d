//! NetworkX's node-link JSON: a graph in each file, or a list or sequence of graphs in one.

use serde_json::value::RawValue;

use super::{
    Format,
    documents::read_documents,
    files::{Entry, Files},
    json::{Object, is_list, is_node_link, list, malformed, scalar, scalars, targets},
    named::{Attributes, Nodes},
};
use crate::{
    DatasetBuilder, Result,
    build::Declared,
    column::Side,
    error::invalid,
    text::{listed, means_missing},
};

pub(super) const FORMAT: Format = Format {
    name: "node-link JSON",
    find,
    read: |files, found, builder| read_documents(files, found, builder, read_file),
};

/// If one JSON file is a graph, all are taken for graphs, so that a damaged one is not skipped.
fn find(files: &Files) -> Result<Vec<&Entry>> {
    let all: Vec<_> = files.with_extension(&["json"]).collect();
    for entry in &all {
        if is_node_link(&entry.head()?) {
            return Ok(all);
        }
    }
    Ok(Vec::new())
}

/// Follows the reader through the text, to know its line.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl Cursor<'_> {
    fn go_to(&mut self, value: &RawValue, builder: &mut DatasetBuilder) {
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        let passed = &self.text.as_bytes()[offset.min(self.offset)..offset.max(self.offset)];
        let lines = memchr::memchr_iter(b'\n', passed).count();
        self.line = if offset < self.offset { self.line - lines } else { self.line + lines };
        self.offset = offset;
        builder.place.line = self.line;
    }
}

fn read_file(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    attributes: &mut Attributes,
) -> Result<()> {
    let text = entry.document()?;
    let mut cursor = Cursor { text: &text, offset: 0, line: 1 };
    for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let value = value.map_err(|cause| {
            builder.place.line = cause.line();
            malformed(&cause, &text)
        })?;
        for graph in if is_list(value) { list(value, "the file")? } else { vec![value] } {
            cursor.go_to(graph, builder);
            read_graph(Object::parse(graph.get())?, &mut cursor, builder, attributes)?;
        }
    }
    Ok(())
}

fn read_graph(
    mut object: Object,
    cursor: &mut Cursor,
    builder: &mut DatasetBuilder,
    attributes: &mut Attributes,
) -> Result<()> {
    let keys = listed(object.0.iter().map(|(key, _)| key));
    let (Some(node_list), Some(edge_list)) =
        (object.take(&["nodes"]), object.take(&["edges", "links"]))
    else {
        return Err(invalid!(
            "a node-link graph needs `nodes` and `edges` or `links`, but its keys are {keys}"
        ));
    };
    let mut nodes = Nodes::new(builder.add_graph(None)?);
    let mut flag = |key| object.take(&[key]).is_some_and(|value| value.get() == "true");
    let multigraph = flag("multigraph");
    if flag("directed") {
        builder.warn_directed();
    }
    if let Some(own) = object.take(&["graph"]).filter(|value| value.get() != "[]") {
        object.0.extend(Object::parse(own.get())?.0);
    }
    for (name, value) in object.0 {
        match targets(value, &name) {
            Ok(values) => attributes.set(builder, nodes.graph, &name, &values)?,
            Err(_) => builder.warn_unused("graph attribute", &name),
        }
    }

    // NetworkX writes an id that is a tuple as a list.
    let id = |value: &RawValue| Ok::<_, crate::Error>(scalars(value, "id")?.join(", "));
    for (position, node) in list(node_list, "nodes")?.into_iter().enumerate() {
        cursor.go_to(node, builder);
        let mut node = Object::parse(node.get())?;
        let name = node.take(&["id"]).map_or(Ok(position.to_string()), id)?;
        let row = nodes.declare(builder, &name)?;
        set_columns(builder, Side::Node, row, node)?;
    }
    for edge in list(edge_list, "edges")? {
        cursor.go_to(edge, builder);
        let mut edge = Object::parse(edge.get())?;
        let mut end = |key| {
            nodes.get(
                builder,
                &id(edge.take(&[key]).ok_or_else(|| invalid!("an edge has no `{key}`"))?)?,
            )
        };
        let (source, target) = (end("source")?, end("target")?);
        let row = builder.add_edge(source, target)?;
        if multigraph {
            edge.take(&["key"]);
        }
        set_columns(builder, Side::Edge, row, edge)?;
    }
    Ok(())
}

fn set_columns(builder: &mut DatasetBuilder, side: Side, row: usize, object: Object) -> Result<()> {
    for (name, value) in object.0 {
        let text = match (value.get(), scalar(value, &name)) {
            ("true", _) => "1".into(),
            ("false", _) => "0".into(),
            (_, Ok(text)) => text,
            (raw, Err(error)) if raw.starts_with('"') => return Err(error),
            _ => {
                match scalars(value, &name) {
                    Ok(cells) => builder.set_vector(side, &name, row, &cells)?,
                    Err(_) => {
                        builder.warn_unused(&format!("nested or overlong {side} attribute"), &name)
                    }
                }
                continue;
            }
        };
        let is_string = value.get().starts_with('"') && !means_missing(&text);
        let declared = if is_string { Declared::Text } else { Declared::Nothing };
        builder.set_cell(side, &name, declared, row, &text)?;
    }
    Ok(())
}
