//! The audit as text. Warnings are left to the caller, who prints them elsewhere.

use std::fmt::{self, Display, Formatter};

use super::{Audit, ColumnSummary, RepeatedMolecule, Spread, Suggestion, TargetSummary};
use crate::{
    TaskKind,
    text::{counted, listed, quoted},
};

/// Longer lists are cut short; the JSON has them whole.
const MOST_LINES: usize = 40;

impl Display for Audit {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{} ({})", self.name, self.format)?;
        section(f, "Cite", self.credit.clone())?;
        let exceptions = [
            (self.unlabelled_graphs, "without a label"),
            (self.empty_graphs - self.skipped_graphs, "more without nodes"),
            (self.skipped_graphs, "more that could not be read"),
        ];
        section(f, "Graphs", [self.graphs.to_string()].into_iter().chain(nonzero(exceptions)))?;
        let nodes = format!("{}; per graph {}", self.nodes, self.nodes_per_graph);
        section(
            f,
            "Nodes",
            [nodes].into_iter().chain(nonzero([(self.lone_nodes, "without an edge")])),
        )?;
        let directed = if self.directed { ", directed" } else { "" };
        let edges = format!("{}{directed}; per graph {}", self.edges, self.edges_per_graph);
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
        section(f, "Task", [self.task.to_string()])?;
        if self.task == TaskKind::Multiclass {
            section(f, "Classes", or_none(self.classes.iter().zip(&self.class_counts).map(class)))?;
        } else {
            section(f, "Targets", or_none(self.targets.iter().map(|one| target(one, self.task))))?;
        }
        section(f, "Node columns", or_none(self.node_columns.iter().map(ToString::to_string)))?;
        section(f, "Edge columns", or_none(self.edge_columns.iter().map(ToString::to_string)))?;
        section(f, "Graph columns", self.graph_columns.iter().map(ToString::to_string))?;
        section(f, "Groups", (self.groups > 0).then(|| self.groups.to_string()))?;
        let split =
            |[train, valid, test]: [usize; 3]| format!("{train} train, {valid} valid, {test} test");
        section(f, "Own split", self.own_split.map(split))?;

        let duplicates = match &self.repeated_molecules {
            Some(repeated) => self.molecule_duplicates(repeated),
            None => self.graph_duplicates(),
        };
        section(f, "Duplicates", duplicates)?;
        let hints = self.hints.iter().map(|hint| hint.trim_start_matches("hint: ").to_owned());
        section(f, "Hints", hints)?;
        section(f, "Suggested", or_none(self.suggestions.iter().map(ToString::to_string)))
    }
}

impl Audit {
    fn graph_duplicates(&self) -> Vec<String> {
        let mut lines = vec![format!(
            "colour refinement tells apart {} of {}",
            self.distinct_graphs,
            counted(self.graphs, "graph")
        )];
        match (self.conflicting_graphs, self.accuracy_ceiling) {
            (0, _) => {}
            (count, None) => lines.push(format!("{count} look like a graph with another target")),
            (count, Some(ceiling)) => lines.extend([
                format!("{count} look like a graph of another class"),
                format!("so a model no stronger gets at most {:.1}% of all right", 100.0 * ceiling),
            ]),
        }
        if !self.straddling_duplicates.is_empty() {
            let counts: Vec<_> = self.straddling_duplicates.iter().map(usize::to_string).collect();
            let each = if counts.len() > 1 { ", by fold" } else { "" };
            lines.push(format!(
                "test graphs that look like a training or validation graph{each}: {}",
                counts.join(", ")
            ));
        }
        lines
    }

    fn molecule_duplicates(&self, repeated: &[RepeatedMolecule]) -> Vec<String> {
        let mut lines =
            vec![format!("{} of the {} molecules differ", self.distinct_graphs, self.graphs)];
        let mut name = |what: &str, is: fn(&RepeatedMolecule) -> bool| {
            let those: Vec<_> = repeated.iter().filter(|molecule| is(molecule)).collect();
            if !those.is_empty() {
                let ids = listed(those.iter().map(|molecule| molecule.graphs.join(" = ")));
                lines.push(format!("{} {what}: {ids}", counted(those.len(), "molecule")));
            }
        };
        name("listed more than once", |_| true);
        name("with conflicting targets", |molecule| molecule.conflicting);
        name("on both sides of the split", |molecule| molecule.straddling);
        lines
    }
}

fn target(TargetSummary { name, measured, values }: &TargetSummary, task: TaskKind) -> String {
    let name = quoted(name);
    match task {
        TaskKind::Multilabel => {
            format!("{name}: {measured} measured, {:.1}% of them 1", 100.0 * values.mean)
        }
        _ => format!("{name}: {measured} measured, {values}"),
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

/// As a flag that a shell would take.
impl Display for Suggestion {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let setting = format!("{}={}", self.key, self.value);
        match setting.contains('"') {
            true => write!(f, "--set '{}'", setting.replace('\'', r"'\''"))?,
            false => write!(f, "--set {setting}")?,
        }
        write!(f, "  # {}", self.reason)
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
