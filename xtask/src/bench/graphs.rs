//! Random and regular graphs of any size, as JSON Lines.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;

pub const EDGES_PER_NODE: usize = 5;

/// Writes a graph for each node count and part of the split. The two classes alternate.
pub fn write(path: &Path, graphs: impl IntoIterator<Item = (usize, &'static str)>) -> Result<()> {
    let (mut out, mut state) = (BufWriter::new(File::create(path)?), DefaultHasher::new());
    let mut below = |bound: usize| {
        bound.hash(&mut state);
        state.finish() as usize % bound
    };
    for (position, (nodes, part)) in graphs.into_iter().enumerate() {
        let labels: Vec<_> = (0..nodes).map(|_| below(8)).collect();
        // Each of a node's edges jumps within its own stretch of half the ring, so none repeats.
        let stretch = (nodes - 1) / 2 / EDGES_PER_NODE;
        let edges = 0..nodes * EDGES_PER_NODE;
        let sources: Vec<_> = edges.clone().map(|edge| edge / EDGES_PER_NODE).collect();
        let jumps = edges.map(|edge| 1 + edge % EDGES_PER_NODE * stretch + below(stretch));
        let targets: Vec<_> =
            jumps.zip(&sources).map(|(jump, from)| (from + jump) % nodes).collect();
        write!(out, r#"{{"y":{},"split":"{part}","node_labels":{labels:?},"#, position % 2)?;
        writeln!(out, r#""edge_index":[{sources:?},{targets:?}]}}"#)?;
    }
    Ok(out.flush()?)
}

/// This many graphs of one size, split 80/10/10.
pub fn alike(count: usize, nodes: usize) -> impl Iterator<Item = (usize, &'static str)> {
    (0..count).map(move |graph| match 10 * graph / count {
        8 => (nodes, "valid"),
        9 => (nodes, "test"),
        _ => (nodes, "train"),
    })
}

/// The edges of a graph with this many nodes.
pub type Shape = fn(usize) -> Vec<[usize; 2]>;

pub const STAR: Shape = |nodes| (1..nodes).map(|leaf| [0, leaf]).collect();
pub const PATH: Shape = |nodes| (1..nodes).map(|node| [node - 1, node]).collect();
pub const CLIQUE: Shape = |nodes| (0..nodes).flat_map(|a| (0..a).map(move |b| [a, b])).collect();

/// Writes one training graph of this shape, and the few tiny graphs that a fit needs beside it.
pub fn write_one(path: &Path, shape: Shape, nodes: usize) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, r#"{{"y":0,"split":"train","edges":{:?}}}"#, shape(nodes))?;
    for part in ["train", "train", "train", "valid", "test"] {
        writeln!(out, r#"{{"y":1,"split":"{part}","edges":{:?}}}"#, PATH(5))?;
    }
    Ok(out.flush()?)
}
