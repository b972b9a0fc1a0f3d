//! GraphML. Attributes go by their names, since each file has its own key ids.

mod key;

use std::io::BufReader;

use key::{Key, Value};
use quick_xml::{
    Reader,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};

use super::{
    Format,
    documents::read_documents,
    files::{Entry, Files},
    named::Nodes,
    stream::{LineFeeds, utf8},
    vector,
};
use crate::{
    DatasetBuilder, Error, Result,
    build::Declared,
    column::Side,
    error::{ensure, invalid},
    limits,
    text::quoted,
    token::Typed,
};

pub(super) const FORMAT: Format = Format {
    name: "GraphML",
    find,
    read: |files, found, builder| read_documents(files, found, builder, read_file),
};

fn find(files: &Files) -> Result<Vec<&Entry>> {
    let mut found = Vec::new();
    for entry in files.with_extension(&["graphml", "xml"]) {
        let is_graphml = |head: String| head.starts_with('<') && head.contains("graphml");
        if entry.extension().eq_ignore_ascii_case("graphml") || is_graphml(entry.head()?) {
            found.push(entry);
        }
    }
    Ok(found)
}

/// An element that has been opened and not yet closed.
enum Open {
    /// The graph, a node or an edge, with the keys that it has had data for.
    Owner(Owner, Vec<usize>),
    Data(usize),
    Default,
    Other,
}

#[derive(Clone, Copy)]
enum Owner {
    Graph(usize),
    Row(Side, usize),
}

impl Owner {
    /// What a key for it has under `for`.
    fn domain(self) -> &'static str {
        match self {
            Self::Graph(_) | Self::Row(Side::Graph, _) => "graph",
            Self::Row(Side::Node, _) => "node",
            Self::Row(Side::Edge, _) => "edge",
        }
    }
}

struct Parser<'a> {
    builder: &'a mut DatasetBuilder,
    keys: Vec<Key>,
    open: Vec<Open>,
    nodes: Option<Nodes>,
    text: String,
}

fn read_file(entry: &Entry, builder: &mut DatasetBuilder) -> Result<()> {
    let (keys, open, nodes, text) = Default::default();
    let mut parser = Parser { builder, keys, open, nodes, text };
    entry.with_text(|text| {
        let mut reader = Reader::from_reader(BufReader::new(LineFeeds::new(text)));
        reader.config_mut().expand_empty_elements = true;
        let (mut buffer, mut line) = (Vec::new(), 1);
        loop {
            parser.builder.place.line = line;
            match reader.read_event_into(&mut buffer).map_err(malformed)? {
                Event::Start(element) => parser.start(&element)?,
                Event::End(_) => parser.end()?,
                Event::Text(text) => parser.append(utf8(&text)?)?,
                Event::CData(text) => parser.append(utf8(&text)?)?,
                Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(malformed)? {
                    Some(character) => parser.append(&character.to_string())?,
                    None => {
                        let name = utf8(&entity)?;
                        let known = resolve_predefined_entity(name);
                        parser.append(known.ok_or_else(|| {
                            invalid!("the entity {} is not supported", quoted(name))
                        })?)?;
                    }
                },
                Event::Eof => break,
                _ => {}
            }
            line += memchr::memchr_iter(b'\n', &buffer).count();
            buffer.clear();
            reader.get_mut().get_mut().start_item();
        }
        ensure!(parser.open.is_empty(), "the XML is cut off");
        Ok(())
    })
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    invalid!("the XML is malformed: {}", cause.to_string().chars().take(200).collect::<String>())
}

fn attribute(element: &BytesStart, name: &str) -> Result<Option<String>> {
    let Some(found) = element.try_get_attribute(name).map_err(malformed)? else { return Ok(None) };
    Ok(Some(quick_xml::escape::unescape(utf8(&found.value)?).map_err(malformed)?.into_owned()))
}

impl Parser<'_> {
    fn start(&mut self, element: &BytesStart) -> Result<()> {
        limits::NESTING.check(self.open.len() + 1)?;
        let local = element.local_name();
        let tag = utf8(local.as_ref())?;
        let optional = |name| attribute(element, name);
        let required = |name| optional(name)?.ok_or_else(|| invalid!("a <{tag}> has no `{name}`"));
        let in_data = self.open.iter().any(|open| matches!(open, Open::Data(_) | Open::Default));
        let open = match (tag, &mut self.nodes) {
            _ if in_data => Open::Other,
            ("key", _) => {
                limits::COLUMNS.check(self.keys.len() + 1)?;
                self.keys.push(Key {
                    id: required("id")?,
                    name: optional("attr.name")?,
                    domain: optional("for")?.unwrap_or("all".into()),
                    value_type: optional("attr.type")?.unwrap_or_default(),
                    default: None,
                });
                Open::Other
            }
            ("default", _) => Open::Default,
            ("data", _) => {
                let id = required("key")?;
                Open::Data(
                    self.key(&id).ok_or_else(|| invalid!("no <key> declares {}", quoted(&id)))?,
                )
            }
            ("graph", None) => {
                let graph = self.builder.add_graph(optional("id")?)?;
                if let Some(default) = optional("edgedefault")? {
                    self.builder.declare_directed(graph, default == "directed");
                }
                self.nodes = Some(Nodes::new(graph));
                Open::Owner(Owner::Graph(graph), Vec::new())
            }
            ("node", Some(nodes)) => {
                let row = nodes.declare(self.builder, &required("id")?)?;
                Open::Owner(Owner::Row(Side::Node, row), Vec::new())
            }
            ("edge", Some(nodes)) => {
                if optional("directed")?.is_some_and(|directed| directed == "true") {
                    self.builder.declare_directed(nodes.graph, true);
                }
                // An edge may come before its nodes.
                let source = nodes.mention(self.builder, &required("source")?)?;
                let target = nodes.mention(self.builder, &required("target")?)?;
                Open::Owner(
                    Owner::Row(Side::Edge, self.builder.add_edge(source, target)?),
                    Vec::new(),
                )
            }
            ("graph", Some(_)) => Err(invalid!("graphs inside graphs are not supported"))?,
            ("hyperedge", _) => Err(invalid!("hyperedges are not supported"))?,
            ("node" | "edge", None) => Err(invalid!("a <{tag}> stands outside any <graph>"))?,
            ("graphml" | "desc", _) => Open::Other,
            _ => {
                self.builder.warn_unused("element", tag);
                Open::Other
            }
        };
        self.text.clear();
        self.open.push(open);
        Ok(())
    }

    /// NetworkX and Neo4j declare one id for nodes, and again for edges.
    fn key(&self, id: &str) -> Option<usize> {
        let domain = match self.open.last() {
            Some(Open::Owner(owner, _)) if !self.builder.has_first_rules() => Some(owner.domain()),
            _ => None,
        };
        let own =
            self.keys.iter().position(|key| key.id == id && domain.is_some_and(|d| key.is_for(d)));
        own.or_else(|| self.keys.iter().position(|key| key.id == id))
    }

    fn append(&mut self, text: &str) -> Result<()> {
        if matches!(self.open.last(), Some(Open::Data(_) | Open::Default)) {
            limits::ROW.check(self.text.len() + text.len())?;
            self.text.push_str(text);
        }
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.text);
        match (self.open.pop(), self.open.last_mut()) {
            (Some(Open::Default), _) => {
                self.keys.last_mut().into_iter().for_each(|key| key.default = Some(text.clone()))
            }
            (Some(Open::Data(key)), Some(Open::Owner(owner, given))) => {
                given.push(key);
                let owner = *owner;
                self.set(owner, key, &text)?;
            }
            (Some(Open::Owner(owner, given)), _) => {
                if let Owner::Graph(_) = owner
                    && let Some(nodes) = self.nodes.take()
                {
                    nodes.check_declared(self.builder)?;
                }
                for index in 0..self.keys.len() {
                    let key = &self.keys[index];
                    if let Some(default) = key.default.clone()
                        && key.is_for(owner.domain())
                        && !given.contains(&index)
                    {
                        self.set(owner, index, &default)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn set(&mut self, owner: Owner, key: usize, text: &str) -> Result<()> {
        let key = &self.keys[key];
        let Some(name) = &key.name else {
            self.builder.warn_unused("unnamed key", &key.id);
            return Ok(());
        };
        let builder = &mut *self.builder;
        let value = match (owner, builder.has_first_rules()) {
            (Owner::Graph(graph), true) => {
                return builder.set_attribute(graph, name, &[text]);
            }
            (Owner::Row(..), true) => key.value_by_first_rules(text),
            (_, false) => key.value(text.trim()),
        };
        match (owner, value) {
            (Owner::Graph(graph), Value::One(value)) => {
                builder.set_attribute(graph, name, &[value])
            }
            // A group may be named `12 3`, and a class too.
            (Owner::Graph(graph), Value::Many(_)) if key.is_string() && !text.contains('[') => {
                builder.set_attribute(graph, name, &[Typed::string(text)])
            }
            (Owner::Graph(graph), Value::Many(values)) => {
                builder.set_attribute(graph, name, &values)
            }
            (Owner::Row(side, row), Value::One(value)) => {
                let declared = if value.is_string { Declared::Text } else { Declared::Nothing };
                builder.set_cell(side, name, declared, row, &value)
            }
            (Owner::Row(side, row), Value::Many(values)) => {
                let values: Vec<&str> = values.iter().map(|value| &**value).collect();
                vector::set_columns(builder, side, name, row, &values)
            }
        }
    }
}
