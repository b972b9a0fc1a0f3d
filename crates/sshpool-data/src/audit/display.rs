//! The audit as text. Warnings are left to the caller, who prints them elsewhere.

use std::fmt::{self, Display, Formatter};

use super::{Audit, ColumnSummary, Spread};
use crate::text::{counted, quoted};

/// Longer lists are cut short; the JSON has them whole.
const MOST_LINES: usize = 40;

impl Display for Audit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{} ({})", self.name, self.format)?;
        section(f, "Cite", self.credit.clone())?;
        let exceptions = [
            (self.unlabelled_graphs, "without a label"),
            (self.empty_graphs, "more without nodes"),
        ];
        section(f, "Graphs", [self.graphs.to_string()].into_iter().chain(nonzero(exceptions)))?;
        let nodes = format!("{}; per graph {}", self.nodes, self.nodes_per_graph);
        section(
            f,
            "Nodes",
            [nodes].into_iter().chain(nonzero([(self.lone_nodes, "without an edge")])),
        )?;
        let edges = format!("{}; per graph {}", self.edges, self.edges_per_graph);
        let repairs = [
            (self.merged_edges, "listed again, in either direction, and merged"),
            (self.disagreeing_edges, "with values that disagree"),
            (self.self_loops, "dropped as self-loops"),
        ];
        section(f, "Edges", [edges].into_iter().chain(nonzero(repairs)))?;

        let labelled = (self.graphs - self.unlabelled_graphs) as f64;
        let class = |(name, &count): (&String, &usize)| {
            format!("{}: {count} ({:.1}%)", quoted(name), 100.0 * count as f64 / labelled)
        };
        section(f, "Classes", or_none(self.classes.iter().zip(&self.class_counts).map(class)))?;
        section(f, "Node columns", or_none(self.node_columns.iter().map(ToString::to_string)))?;
        section(f, "Edge columns", or_none(self.edge_columns.iter().map(ToString::to_string)))?;
        section(f, "Groups", (self.groups > 0).then(|| self.groups.to_string()))?;
        let split =
            |[train, valid, test]: [usize; 3]| format!("{train} train, {valid} valid, {test} test");
        section(f, "Own split", self.own_split.map(split))?;

        let mut alike = vec![format!(
            "colour refinement tells apart {} of {}",
            self.distinct_graphs,
            counted(self.graphs, "graph")
        )];
        if let Some(ceiling) = self.accuracy_ceiling.filter(|_| self.conflicting_graphs > 0) {
            alike.push(format!("{} look like a graph of another class", self.conflicting_graphs));
            alike.push(format!(
                "so a model no stronger gets at most {:.1}% of all right",
                100.0 * ceiling
            ));
        }
        if !self.straddling_duplicates.is_empty() {
            let counts: Vec<_> = self.straddling_duplicates.iter().map(usize::to_string).collect();
            let each = if counts.len() > 1 { ", by fold" } else { "" };
            alike.push(format!(
                "test graphs that look like a training or validation graph{each}: {}",
                counts.join(", ")
            ));
        }
        section(f, "Duplicates", alike)?;
        let hints = self.hints.iter().map(|hint| hint.trim_start_matches("hint: ").to_owned());
        section(f, "Hints", hints)
    }
}

fn section(
    f: &mut Formatter,
    mut title: &str,
    lines: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let mut lines = lines.into_iter();
    for line in lines.by_ref().take(MOST_LINES) {
        writeln!(f, "  {:<14}{line}", std::mem::take(&mut title))?;
    }
    match lines.count() {
        0 => Ok(()),
        more => writeln!(f, "  {title:<14}and {more} more"),
    }
}

fn nonzero<const N: usize>(counts: [(usize, &str); N]) -> impl Iterator<Item = String> {
    counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
}

fn or_none(lines: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let none = (lines.len() == 0).then(|| "none".to_owned());
    lines.chain(none)
}

impl Display for Spread {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        // Whole numbers in full, others to four significant digits.
        let short =
            |x: f64| if x.fract() == 0.0 { x } else { format!("{x:.3e}").parse().unwrap_or(x) };
        write!(f, "{} to {}, mean {}", short(self.min), short(self.max), short(self.mean))
    }
}

impl Display for ColumnSummary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}: {} ({})", quoted(&self.name), self.kind, self.reason)?;
        self.distinct.map_or(Ok(()), |count| write!(f, ", {}", counted(count, "value")))?;
        self.values.map_or(Ok(()), |values| write!(f, ", {values}"))?;
        if self.blanks > 0 { write!(f, ", {} blank", self.blanks) } else { Ok(()) }
    }
}
