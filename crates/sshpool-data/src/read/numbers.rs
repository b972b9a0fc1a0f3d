//! Headerless lines of numbers, as the TU, OGB and DGCNN formats have them.

use super::files::Entry;
use crate::{
    DatasetBuilder, Result,
    build::Declared,
    column::Side,
    error::{ensure, invalid},
    limits,
    text::{counted, quoted, whole},
};

const SEPARATORS: [char; 2] = [';', ','];

/// The fields of a line, parted by semicolons, or else commas, or else white space. `""` is a blank.
fn fields(line: &str) -> Result<Vec<&str>> {
    let most = limits::COLUMNS.most as usize + 1;
    let fields: Vec<_> = match SEPARATORS.into_iter().find(|&separator| line.contains(separator)) {
        Some(separator) => line.split_terminator(separator).take(most).map(unquoted).collect(),
        None => line.split_whitespace().take(most).map(unquoted).collect(),
    };
    limits::COLUMNS.check(fields.len())?;
    Ok(fields)
}

pub(super) fn unquoted(field: &str) -> &str {
    let field = field.trim();
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field).trim()
}

/// A spreadsheet saves an empty row as its separators.
pub(super) fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c == ' ' || SEPARATORS.contains(&c))
}

/// A count or position; `what` says of what.
pub(super) fn count(text: &str, what: &str) -> Result<usize> {
    whole(unquoted(text))
        .ok_or_else(|| invalid!("expected {what}, a whole number, but found {}", quoted(text)))
}

/// The two nodes of a line that lists an edge.
pub(super) fn pair(line: &str) -> Result<(usize, usize)> {
    // Nearly every line is this simple, and there are millions.
    if let Some(comma) = line.bytes().position(|byte| byte == b',')
        && let (Ok(a), Ok(b)) =
            (line[..comma].parse(), line[comma + 1..].trim_ascii_start().parse())
    {
        return Ok((a, b));
    }
    match fields(line)?[..] {
        [a, b] => Ok((count(a, "a node")?, count(b, "a node")?)),
        _ => Err(invalid!("expected two nodes, but found {}", quoted(line))),
    }
}

/// Like [`Entry::lines`], without the blank ones.
pub(super) fn filled_lines(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    mut each: impl FnMut(&mut DatasetBuilder, &str) -> Result<()>,
) -> Result<()> {
    entry.lines(builder, |builder, line| if is_blank(line) { Ok(()) } else { each(builder, line) })
}

/// Reads a file with a line for each node, or for each listed edge, into a block of columns.
pub(super) fn read_block(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    side: Side,
    block: &'static str,
    declared: Declared,
) -> Result<()> {
    let (mut row, rows) = (0, builder.row_count(side));
    let expected = counted(rows, &side.to_string());
    filled_lines(entry, builder, |builder, line| {
        ensure!(row < rows, "there are more lines than the {expected} of the other files");
        row += 1;
        builder.set_row(side, block, declared, row - 1, &fields(line)?)
    })?;
    ensure!(
        row == rows,
        "it ends after {}, but the other files have {expected}",
        counted(row, "line")
    );
    Ok(())
}

/// Reads a file with a line for each graph. Of its columns `name.0`, `name.1` and so on, those that
/// `data.graph_features` names are kept.
pub(super) fn read_graph_columns(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    name: &str,
) -> Result<()> {
    let (mut graph, graphs) = (0, builder.heads.len());
    filled_lines(entry, builder, |builder, line| {
        ensure!(graph < graphs, "there are more lines than the {}", counted(graphs, "graph"));
        for (at, cell) in fields(line)?.into_iter().enumerate() {
            let column = format!("{name}.{at}");
            if builder.config.is_graph_feature(&column) {
                builder.set_graph_column(graph, &column, &[cell])?;
            }
        }
        graph += 1;
        Ok(())
    })?;
    ensure!(graph == graphs, "it has {} for {}", counted(graph, "line"), counted(graphs, "graph"));
    Ok(())
}

/// Reads a line of targets for each of the graphs so far; with `may_add`, further lines add graphs.
pub(super) fn read_labels(
    entry: &Entry,
    builder: &mut DatasetBuilder,
    may_add: bool,
) -> Result<()> {
    let mut lines = Vec::new();
    entry.lines(builder, |builder, line| {
        limits::GRAPHS.check(lines.len())?;
        lines.push((
            builder.place.line,
            if is_blank(line) { String::new() } else { line.to_owned() },
        ));
        Ok(())
    })?;
    // Blank lines are missing labels only where the others do not suffice.
    let graphs = builder.heads.len();
    if lines.iter().filter(|(_, line)| !line.is_empty()).count() >= graphs {
        lines.retain(|(_, line)| !line.is_empty());
    } else {
        ensure!(
            lines.len() == graphs
                || lines.len() > graphs && lines[graphs..].iter().all(|l| l.1.is_empty()),
            "it has {}, but the other files have {}",
            counted(lines.iter().filter(|(_, line)| !line.is_empty()).count(), "label"),
            counted(graphs, "graph")
        );
        lines.truncate(graphs);
    }
    // Among several targets the last may be blank, which `fields` takes for a stray separator.
    let widths = lines.iter().filter_map(|(_, line)| Some(fields(line).ok()?.len()));
    let (widest, is_picked) = (widths.max().unwrap_or(0), !builder.targets.picks.is_empty());
    for (graph, (number, line)) in lines.iter().enumerate() {
        builder.place.line = *number;
        if graph >= graphs {
            ensure!(may_add, "there are more labels than the {}", counted(graphs, "graph"));
            builder.add_graph(Some((graph + 1).to_string()))?;
        }
        let mut targets = fields(line)?;
        if !line.contains(SEPARATORS) && targets.iter().any(|target| target.parse::<f64>().is_err())
        {
            targets = vec![unquoted(line)];
        } else if line.ends_with(SEPARATORS) && (is_picked || targets.len() < widest) {
            targets.push("");
        }
        builder.set_targets(graph, &targets)?;
    }
    builder.place.line = 0;
    Ok(())
}
