//! The text format of the DGCNN and GIN code: the number of graphs; for each graph `nodes label`;
//! for each node `label degree neighbours... attributes...`.

use super::{
    Format,
    files::{Entry, Files, starting},
    numbers::{count, filled_lines},
    parts::only,
};
use crate::{
    DatasetBuilder, Kind, Result,
    build::{Declared, Rows},
    column::Side,
    error::{ensure, invalid},
    limits,
    text::{counted, is_digits, quoted},
};

pub(super) const FORMAT: Format = Format { name: "DGCNN text", find, read };

fn find(files: &Files) -> Result<Vec<&Entry>> {
    starting(files.with_extension(&["txt"]), |head| {
        let mut lines = head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        lines.next().is_some_and(is_digits)
            && lines.next().is_some_and(|line| line.split_whitespace().count() == 2)
    })
}

fn read(_: &Files, found: &[&Entry], builder: &mut DatasetBuilder) -> Result<()> {
    let mut announced = None;
    let (mut nodes, mut next) = (0..0, 0);
    filled_lines(only(found, builder)?, builder, |builder, line| {
        let Some(graphs) = announced else {
            announced = Some(count(line, "the number of graphs")?);
            return Ok(());
        };
        if next < nodes.end {
            next += 1;
            return read_node(builder, line, &nodes, next - 1);
        }
        ensure!(
            builder.heads.len() < graphs,
            "there are more than the {} that line 1 announces",
            counted(graphs, "graph")
        );
        let [size, label] = line.split_whitespace().take(3).collect::<Vec<_>>()[..] else {
            return Err(invalid!("expected a graph's size and label, but found {}", quoted(line)));
        };
        let graph = builder.add_graph(None)?;
        nodes = builder.add_nodes(graph, count(size, "the number of nodes")?)?;
        builder.set_targets(graph, &[label])
    })?;
    let (announced, graphs) = (announced.unwrap_or(0), builder.heads.len());
    ensure!(
        next == nodes.end,
        "it ends {} short of its last graph",
        counted(nodes.end - next, "node")
    );
    ensure!(graphs == announced, "it ends after {graphs} of its {}", counted(announced, "graph"));
    builder.expect_both_ways();
    Ok(())
}

fn read_node(builder: &mut DatasetBuilder, line: &str, nodes: &Rows, node: usize) -> Result<()> {
    let mut fields = line.split_whitespace();
    let label = fields.next().unwrap_or_default();
    let degree = count(fields.next().unwrap_or_default(), "the node's degree")?;
    for listed in 0..degree {
        let field = fields
            .next()
            .ok_or_else(|| invalid!("the node has degree {degree}, but lists {listed}"))?;
        builder.add_edge_within(nodes, node - nodes.start, count(field, "a neighbour")?)?;
    }
    let attributes: Vec<_> = fields.take(limits::COLUMNS.most as usize + 1).collect();
    for (kind, cells) in [(Kind::Categorical, &[label][..]), (Kind::Numeric, &attributes)] {
        builder.set_row(Side::Node, Side::Node.block(kind), Declared::Format(kind), node, cells)?;
    }
    Ok(())
}
