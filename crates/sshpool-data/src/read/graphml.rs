//! GraphML. Attributes go by their names, since each file has its own key ids.

use std::io::BufReader;

use quick_xml::{
    Reader,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event},
};

use super::{
    Format,
    documents::read_documents,
    files::{Entry, Files},
    named::{Attributes, Nodes},
    stream::{LineFeeds, utf8},
};
use crate::{
    DatasetBuilder, Error, Result,
    build::Declared,
    column::Side,
    error::{ensure, invalid},
    limits,
    text::quoted,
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

/// The declaration of an attribute.
struct Key {
    id: String,
    /// None for a drawing program's own data.
    name: Option<String>,
    domain: String,
    value_type: String,
    default: Option<String>,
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

struct Parser<'a> {
    builder: &'a mut DatasetBuilder,
    attributes: &'a mut Attributes,
    keys: Vec<Key>,
    open: Vec<Open>,
    nodes: Option<Nodes>,
    text: String,
}

fn read_file(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    attributes: &mut Attributes,
) -> Result<()> {
    let (keys, open, nodes, text) = Default::default();
    let mut parser = Parser { builder, attributes, keys, open, nodes, text };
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
                let key = self.keys.iter().position(|key| key.id == id);
                Open::Data(key.ok_or_else(|| invalid!("no <key> declares {}", quoted(&id)))?)
            }
            ("graph", None) => {
                if optional("edgedefault")?.is_some_and(|default| default == "directed") {
                    self.builder.warn_directed();
                }
                let graph = self.builder.add_graph(optional("id")?)?;
                self.nodes = Some(Nodes::new(graph));
                Open::Owner(Owner::Graph(graph), Vec::new())
            }
            ("node", Some(nodes)) => {
                let row = nodes.declare(self.builder, &required("id")?)?;
                Open::Owner(Owner::Row(Side::Node, row), Vec::new())
            }
            ("edge", Some(nodes)) => {
                if optional("directed")?.is_some_and(|directed| directed == "true") {
                    self.builder.warn_directed();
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
                let domain = match owner {
                    Owner::Graph(_) => {
                        self.nodes
                            .take()
                            .map_or(Ok(()), |nodes| nodes.check_declared(self.builder))?;
                        "graph"
                    }
                    Owner::Row(side, _) => ["node", "edge"][side as usize],
                };
                for index in 0..self.keys.len() {
                    let key = &self.keys[index];
                    if let Some(default) = key.default.clone()
                        && [domain, "all"].contains(&key.domain.as_str())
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
        let (side, row) = match owner {
            Owner::Graph(graph) => return self.attributes.set(self.builder, graph, name, &[text]),
            Owner::Row(side, row) => (side, row),
        };
        let (declared, text) = match key.value_type.as_str() {
            "string" => (Declared::Text, text),
            "boolean" if text.trim().eq_ignore_ascii_case("true") => (Declared::Nothing, "1"),
            "boolean" if text.trim().eq_ignore_ascii_case("false") => (Declared::Nothing, "0"),
            _ => (Declared::Nothing, text),
        };
        self.builder.set_cell(side, name, declared, row, text)
    }
}
