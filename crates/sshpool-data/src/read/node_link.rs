//! NetworkX's node-link JSON: a graph in each file, or a list or sequence of graphs in one.

use serde_json::value::RawValue;

use super::{
    Format,
    documents::read_documents,
    files::{Entry, Files},
    json::{
        Object, blank_if_nan, is_list, is_node_link, list, malformed, scalar, scalars, targets,
        with_python_words,
    },
    named::Nodes,
    node_key::{id_of, key_of_ids},
    vector,
};
use crate::{
    DatasetBuilder, Result,
    build::Declared,
    column::Side,
    error::invalid,
    text::{listed, means_missing},
    token::{Typed, truth},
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

fn read_file(entry: &Entry, builder: &mut DatasetBuilder) -> Result<()> {
    let text = entry.document()?;
    let text = with_python_words(&text);
    let mut cursor = Cursor { text: &text, offset: 0, line: 1 };
    for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let value = value.map_err(|cause| {
            builder.place.line = cause.line();
            malformed(&cause, &text)
        })?;
        for graph in if is_list(value) { list(value, "the file")? } else { vec![value] } {
            cursor.go_to(graph, builder);
            read_graph(Object::parse(graph.get())?, &mut cursor, builder)?;
        }
    }
    Ok(())
}

fn read_graph(mut object: Object, cursor: &mut Cursor, builder: &mut DatasetBuilder) -> Result<()> {
    let keys = listed(object.0.iter().map(|(key, _)| key));
    let (Some(node_list), Some(edge_list)) =
        (object.take(&["nodes"]), object.take(&["edges", "links"]))
    else {
        return Err(invalid!(
            "a node-link graph needs `nodes` and `edges` or `links`, but its keys are {keys}"
        ));
    };
    let mut nodes = Nodes::new(builder.add_graph(None)?);
    let mut flag = |key| object.take(&[key]).map(|value| value.get() == "true");
    let multigraph = flag("multigraph") == Some(true);
    if let Some(directed) = flag("directed") {
        builder.declare_directed(nodes.graph, directed);
    }
    if let Some(own) = object.take(&["graph"]).filter(|value| value.get() != "[]") {
        object.0.extend(Object::parse(own.get())?.0);
    }
    for (name, value) in object.0 {
        match targets(value, &name) {
            Ok(values) if builder.config.is_graph_feature(&name) => {
                let values: Vec<_> = values.into_iter().map(blank_if_nan).collect();
                builder.set_attribute(nodes.graph, &name, &values)?;
            }
            Ok(values) => builder.set_attribute(nodes.graph, &name, &values)?,
            Err(_) => builder.warn_unused("graph attribute", &name),
        }
    }

    let (node_list, edge_list) = (list(node_list, "nodes")?, list(edge_list, "edges")?);
    let id_key = match builder.has_first_rules() {
        true => Some("id".into()),
        false => key_of_ids(&node_list, &edge_list)?,
    };
    for (position, node) in node_list.into_iter().enumerate() {
        cursor.go_to(node, builder);
        let mut node = Object::parse(node.get())?;
        let name = match id_key.as_deref().map(|key| node.take(&[key])) {
            Some(Some(id)) => id_of(id)?,
            Some(None) if !builder.has_first_rules() => {
                return Err(invalid!("this node has no `id`, but the first has one"));
            }
            _ => position.to_string(),
        };
        let row = nodes.declare(builder, &name)?;
        set_columns(builder, Side::Node, row, node)?;
    }
    for edge in edge_list {
        cursor.go_to(edge, builder);
        let mut edge = Object::parse(edge.get())?;
        let mut end = |key| {
            nodes.get(
                builder,
                &id_of(edge.take(&[key]).ok_or_else(|| invalid!("an edge has no `{key}`"))?)?,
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
        if !value.get().starts_with(['[', '{']) {
            set_scalar(builder, side, row, &name, scalar(value, &name)?)?;
        } else if let Ok(cells) = scalars(value, &name) {
            let cells: Vec<_> = cells.into_iter().map(blank_if_nan).collect();
            builder.set_vector(side, &name, row, &cells)?;
        } else {
            builder.warn_unused(&format!("nested or overlong {side} attribute"), &name);
        }
    }
    Ok(())
}

fn set_scalar(
    builder: &mut DatasetBuilder,
    side: Side,
    row: usize,
    name: &str,
    mut value: Typed,
) -> Result<()> {
    if builder.has_first_rules() {
        if let Some(truth) = truth(&value.text).filter(|_| !value.is_string) {
            value.text = u8::from(truth).to_string().into();
        }
    } else if value.is_string
        && let Some(values) = vector::in_string(&value.text)
    {
        return vector::set_columns(builder, side, name, row, &values);
    }
    let is_text = value.is_string && !means_missing(&value.text);
    let declared = if is_text { Declared::Text } else { Declared::Nothing };
    builder.set_cell(side, name, declared, row, &blank_if_nan(value))
}
