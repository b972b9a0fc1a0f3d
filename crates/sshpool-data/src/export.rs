//! Writing a data set as JSON Lines or in the TU format.

use std::{
    fs,
    io::{self, BufWriter, Write},
    path::Path,
};

use crate::{
    Dataset, Error, Graph, Kind, Messages, Result, TaskKind,
    column::{Column, Side, Values},
    error::invalid,
    read::{jsonl::is_reserved, tu::COLUMN_FILES},
    text::{exact_number, is_fraction, listed, number_label, quoted, sort_labels},
    token::bare_label,
    write_atomically,
};

/// Writes a graph on each line, each undirected edge in both directions. Returns what the format cannot hold.
pub fn write_jsonl(dataset: &Dataset, out: impl Write) -> io::Result<Vec<String>> {
    let mut out = BufWriter::new(out);
    dataset.graphs().iter().try_for_each(|graph| write_line(dataset, graph, &mut out))?;
    out.flush()?;
    let format = "JSON Lines";
    let mut lost = Vec::from_iter(lost_names(dataset, format));
    lost.extend(lost_of_task(dataset, format).into_iter().chain(lost_settings(dataset, format)));
    let (clashing, own): (Vec<_>, Vec<_>) = dataset
        .columns(Side::Graph)
        .iter()
        .map(|column| &column.name)
        .partition(|name| is_reserved(name));
    if !own.is_empty() {
        lost.push(format!("name {} in data.graph_features again when you read it", listed(own)));
    }
    if !clashing.is_empty() {
        lost.push(format!(
            "the graph columns {} are left out: their names are keys of {format}",
            listed(clashing)
        ));
    }
    Ok(lost)
}

fn write_line(dataset: &Dataset, graph: &Graph, out: &mut impl Write) -> io::Result<()> {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let value = |text: &str| match text {
        "" => "null".into(),
        _ if exact_number(text).is_some_and(|value| number_label(value) == text) => text.to_owned(),
        _ => string(text),
    };
    write!(out, r#"{{"id":{},"num_nodes":{}"#, string(graph.id()), graph.node_count())?;
    if let Some(label) = graph.label() {
        write!(out, r#","y":[{}]"#, if is_fraction(label) { string(label) } else { value(label) })?;
    }
    if graph.has_numbers() {
        write!(out, r#","y":"#)?;
        write_list(out, spelled_targets(graph, "null"))?;
    }
    for (key, text) in [("split", graph.part().map(|part| part.name())), ("group", graph.group())] {
        text.map_or(Ok(()), |text| write!(out, r#","{key}":{}"#, string(text)))?;
    }
    for column in dataset.columns(Side::Graph).iter().filter(|column| !is_reserved(&column.name)) {
        let text = column.text(graph.rows(Side::Graph).start);
        let is_label = column.kind() == Kind::Categorical && !text.is_empty();
        write!(
            out,
            ",{}:{}",
            string(&column.name),
            if is_label { string(&text) } else { value(&text) }
        )?;
    }
    if dataset.config.directed {
        write!(out, r#","directed":true"#)?;
    }
    write!(out, r#","edge_index":["#)?;
    write_list(out, arcs(graph).map(|(source, _)| source))?;
    write!(out, ",")?;
    write_list(out, arcs(graph).map(|(_, target)| target))?;
    write!(out, "]")?;
    if (0..graph.node_count()).any(|node| graph.node_id(node) != node.to_string()) {
        write!(out, r#","node_ids":"#)?;
        write_list(out, (0..graph.node_count()).map(|node| string(&graph.node_id(node))))?;
    }
    for (_, side, kind) in COLUMN_FILES {
        let columns = of_kind(dataset, side, kind);
        if !columns.is_empty() {
            write!(out, r#","{}":"#, side.block(kind))?;
            let cells = |row| columns.iter().map(|c| value(&c.text(row))).collect::<Vec<_>>();
            write_list(out, rows(graph, side).map(|row| format!("[{}]", cells(row).join(","))))?;
        }
    }
    writeln!(out, "}}")
}

fn spelled_targets(graph: &Graph, blank: &'static str) -> impl Iterator<Item = String> {
    graph.targets().iter().map(move |&x| if x.is_nan() { blank.into() } else { number_label(x) })
}

fn write_list(
    out: &mut impl Write,
    items: impl Iterator<Item = impl std::fmt::Display>,
) -> io::Result<()> {
    write!(out, "[")?;
    for (index, item) in items.enumerate() {
        write!(out, "{}{item}", if index == 0 { "" } else { "," })?;
    }
    write!(out, "]")
}

/// Writes `NAME_A.txt` and its companions into `folder`, where `NAME` is the folder's name.
/// Returns what the format cannot hold.
///
/// Files of an earlier export to this folder are replaced, once all the new ones are complete.
pub fn write_tu(dataset: &Dataset, folder: &Path) -> Result<Vec<String>> {
    let staging = crate::drafts::folder_in(folder).map_err(Error::file(folder))?;
    let mut lost = lost_in_tu(dataset);
    write_tu_parts(dataset, staging.path(), &mut lost)?;

    let folder = &fs::canonicalize(folder).map_err(Error::file(folder))?;
    let name = folder.file_name().ok_or_else(|| invalid!("{} has no name", folder.display()))?;
    let parts = ["A", "graph_indicator", "graph_labels", "graph_attributes"].into_iter();
    for part in parts.chain(COLUMN_FILES.map(|(part, ..)| part)) {
        let (new, old) =
            (staging.path().join(part), folder.join(format!("{}_{part}.txt", name.display())));
        if new.exists() {
            fs::rename(new, &old).map_err(Error::file(old))?;
        } else if old.exists() {
            fs::remove_file(&old).map_err(Error::file(old))?;
        }
    }
    Ok(lost)
}

fn write_tu_parts(dataset: &Dataset, folder: &Path, lost: &mut Vec<String>) -> Result<()> {
    let graphs = dataset.graphs();
    let write = |part: &str, lines: &mut dyn Iterator<Item = String>| {
        write_atomically(&folder.join(part), false, |out| {
            for line in lines {
                writeln!(out, "{line}")?;
            }
            Ok(())
        })
    };
    write(
        "A",
        &mut graphs.iter().flat_map(|graph| {
            let first = graph.rows(Side::Node).start + 1;
            arcs(graph).map(move |(a, b)| format!("{}, {}", first + a, first + b))
        }),
    )?;
    let owners =
        graphs.iter().zip(1..).map(|(graph, number): (_, usize)| (number, graph.node_count()));
    write(
        "graph_indicator",
        &mut owners.flat_map(|(number, n)| std::iter::repeat_n(number.to_string(), n)),
    )?;

    if !dataset.target_names().is_empty() {
        let is_regression = dataset.task_kind() == TaskKind::Regression;
        let line = |graph| Vec::from_iter(spelled_targets(graph, BLANK)).join(", ");
        let part = if is_regression { "graph_attributes" } else { "graph_labels" };
        write(part, &mut graphs.iter().map(line))?;
    // Only the labels show that graphs without nodes follow the last node.
    } else if graphs.iter().any(|graph| graph.label().is_some() || graph.node_count() == 0) {
        let labels = || graphs.iter().map(|graph| graph.label().unwrap_or_default());
        let mut levels: Vec<_> = labels().map(String::from).collect();
        sort_labels(&mut levels);
        levels.dedup();
        let spelled =
            spell(&levels, "the class", levels.iter().any(|level| is_fraction(level)), lost);
        let spelled: rustc_hash::FxHashMap<_, _> =
            levels.iter().map(String::as_str).zip(spelled).collect();
        write("graph_labels", &mut labels().map(|label| spelled[label].clone()))?;
    }
    for (part, side, kind) in COLUMN_FILES {
        let columns = of_kind(dataset, side, kind);
        let spelled: Vec<_> = columns
            .iter()
            .map(|column| match &column.values {
                Values::Labels(labels) => spell(&labels.levels, &quoted(&column.name), false, lost),
                Values::Numbers(_) => Vec::new(),
            })
            .collect();
        let line = |row: usize| {
            let cells =
                columns.iter().zip(&spelled).map(|(column, spelled)| match &column.values {
                    Values::Labels(labels) => spelled[labels.codes[row] as usize].clone(),
                    Values::Numbers(numbers) if numbers[row].is_nan() => BLANK.into(),
                    Values::Numbers(_) => column.text(row).into(),
                });
            cells.collect::<Vec<_>>().join(", ")
        };
        if !columns.is_empty() {
            write(part, &mut graphs.iter().flat_map(|graph| rows(graph, side)).map(line))?;
        }
    }
    Ok(())
}

/// An empty line could not be told from a stray one.
const BLANK: &str = "\"\"";

/// How TU files spell each of the ascending `levels`: as it is, unless one would not read back.
fn spell(
    levels: &[String],
    what: &str,
    must_renumber: bool,
    lost: &mut Vec<String>,
) -> Vec<String> {
    let awkward = |c: char| c.is_whitespace() || ",;\"\u{feff}".contains(c);
    let would_change = |level: &String| level.contains(awkward) || bare_label(level) != *level;
    let renumber = must_renumber || levels.iter().any(would_change);
    let filled = || levels.iter().filter(|level| !level.is_empty());
    if renumber {
        lost.push(format!(
            "TU cannot hold the values of {what}; numbers from 0 stand for {}",
            listed(filled())
        ));
    } else if filled().any(|level| level.parse::<i64>().is_err()) {
        lost.push(format!(
            "the values of {what} are kept, but other readers of TU expect integers"
        ));
    }
    let spelling = |(number, level): (usize, &String)| match level.as_str() {
        "" => BLANK.to_owned(),
        _ if renumber => number.to_string(),
        _ => level.clone(),
    };
    levels.iter().enumerate().map(spelling).collect()
}

fn lost_in_tu(dataset: &Dataset) -> Vec<String> {
    let graphs = dataset.graphs();
    let renumbered = |graph: &Graph| {
        graph
            .rows(Side::Node)
            .enumerate()
            .any(|(node, row)| graph.node_id(node) != (row + 1).to_string())
    };
    let blanks = Side::BOTH.iter().flat_map(|&side| dataset.columns(side)).any(|c| c.blanks() > 0);
    let blanks = blanks || graphs.iter().flat_map(Graph::targets).any(|value| value.is_nan());
    let labelled = graphs.iter().filter(|graph| graph.label().is_some()).count();
    let losses = [
        (
            graphs.iter().zip(1..).any(|(g, n): (_, usize)| g.id() != n.to_string()),
            "TU cannot hold the graphs' ids; it numbers them from 1",
        ),
        (
            graphs.iter().any(renumbered),
            "TU cannot hold the nodes' ids; it numbers them from 1 across all graphs",
        ),
        (graphs.iter().any(|graph| graph.part().is_some()), "TU cannot hold the split"),
        (graphs.iter().any(|graph| graph.group().is_some()), "TU cannot hold the groups"),
        (
            !dataset.columns(Side::Graph).is_empty(),
            "the graphs' own columns are left out; JSON Lines holds them",
        ),
        (
            blanks || (1..graphs.len()).contains(&labelled),
            "blanks are written as \"\", which other readers of TU may refuse",
        ),
    ];
    let losses =
        losses.into_iter().filter(|(applies, _)| *applies).map(|(_, loss)| loss.to_owned());
    let losses = losses.chain(lost_names(dataset, "TU")).chain(lost_of_task(dataset, "TU"));
    losses.chain(lost_settings(dataset, "TU")).collect()
}

fn lost_settings(dataset: &Dataset, format: &str) -> Option<String> {
    let config = &dataset.config;
    let needed = [
        ("data.directed", config.directed),
        ("data.self_loops", config.self_loops),
        ("data.parallel_edges", config.parallel_edges),
        ("features.node_names", dataset.is_matrices),
        ("features.weighted", dataset.is_matrices),
        ("features.profiles", dataset.is_matrices),
    ];
    let keys: Vec<_> = needed.iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key).collect();
    (!keys.is_empty())
        .then(|| format!("{format} holds no settings; set {} when you read it", listed(keys)))
}

fn lost_of_task(dataset: &Dataset, format: &str) -> Vec<String> {
    let (task, names, mut lost) = (dataset.task_kind(), dataset.target_names(), Vec::new());
    if !dataset.picked.is_empty() && !names.is_empty() {
        lost.push(format!(
            "{format} keeps the order of the targets {}, but not their names",
            listed(names)
        ));
    }
    let has_fraction =
        dataset.graphs().iter().flat_map(Graph::targets).any(|x| x.fract().abs() > 0.0);
    let shows_in_values = match task {
        TaskKind::Multiclass => true,
        TaskKind::Multilabel => names.len() > 1,
        TaskKind::Regression => has_fraction,
    };
    if !shows_in_values {
        lost.push(format!("{format} cannot hold the task; read it with --task {task}"));
    }
    if dataset.is_molecules() {
        lost.push(format!("{format} holds graphs, which do not get the settings for molecules"));
    }
    lost
}

fn lost_names(dataset: &Dataset, format: &str) -> Option<String> {
    let columns = Side::BOTH.into_iter().flat_map(|side| dataset.columns(side));
    let names: Vec<_> = columns.filter(|column| column.named).map(|column| &column.name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "{format} cannot hold the names of the columns {}; their order and kinds are kept",
            listed(names)
        )
    })
}

fn of_kind(dataset: &Dataset, side: Side, kind: Kind) -> Vec<&Column> {
    dataset.columns(side).iter().filter(|column| column.kind() == kind).collect()
}

/// The source and target of each edge; of an undirected one, in both directions.
fn arcs(graph: &Graph) -> impl Iterator<Item = (usize, usize)> {
    let from = |source| {
        let targets = match outgoing(graph) {
            Some(outgoing) => outgoing.senders_to(source),
            None => graph.adjacency.neighbours(source),
        };
        targets.iter().map(move |&target| (source, target as usize))
    };
    (0..graph.node_count()).flat_map(from)
}

/// A node hears against its edges from their targets.
fn outgoing(graph: &Graph) -> Option<&Messages> {
    graph.adjacency.links().map(|links| links.against().unwrap_or(links.along()))
}

/// The row of the columns for each of a graph's [`arcs`], or for each of its nodes.
fn rows(graph: &Graph, side: Side) -> impl Iterator<Item = usize> + use<> {
    let own = match (side, outgoing(graph)) {
        (Side::Edge, Some(outgoing)) => outgoing.edges.iter().map(|&edge| edge as usize).collect(),
        (Side::Edge, None) => graph.adjacency.edge_of_arcs(),
        _ => (0..graph.rows(side).len()).collect(),
    };
    let first = graph.rows(side).start;
    own.into_iter().map(move |row| first + row)
}
