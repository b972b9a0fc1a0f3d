//! Small data sets drawn from a fixed seed, each solvable by one skill and by no counting.
//!
//! Those of this file come in pairs of one size, one of each class, with the same number of each label.

mod maps;

use std::{collections::BTreeSet, ops::RangeInclusive};

use rand::{
    RngExt, SeedableRng,
    rngs::ChaCha8Rng,
    seq::{IndexedRandom, SliceRandom},
};

use crate::{DataConfig, Dataset, DatasetBuilder, NewGraph, Result};

/// The name of the data set that commands use when none is given.
pub const BUILT_IN: &str = "builtin";

struct Recipe {
    name: &'static str,
    classes: [&'static str; 2],
    pairs: usize,
    sizes: RangeInclusive<u32>,
    /// Draws a graph of this size: of the first class, or else of the second.
    draw: fn(&mut ChaCha8Rng, u32, bool) -> NewGraph,
}

const RECIPES: [Recipe; 3] = [
    Recipe {
        name: BUILT_IN,
        classes: ["alike", "mixed"],
        pairs: 200,
        sizes: 20..=40,
        draw: colours,
    },
    Recipe {
        name: "builtin-bonds",
        classes: ["carbonyl", "alkene"],
        pairs: 200,
        sizes: 20..=40,
        draw: bonds,
    },
    Recipe {
        name: "builtin-far",
        classes: ["together", "apart"],
        pairs: 300,
        sizes: 60..=120,
        draw: far,
    },
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().map(|recipe| recipe.name).chain(maps::SETS.map(|(name, _)| name))
}

/// The generated set of this name, if there is one.
pub(crate) fn generate(name: &str, config: &DataConfig) -> Option<Result<Dataset>> {
    let name = names().find(|known| known.eq_ignore_ascii_case(name))?;
    let (mut rng, mut builder) =
        (ChaCha8Rng::seed_from_u64(2024), DatasetBuilder::with_config(name, config));
    let filled = match RECIPES.iter().find(|recipe| recipe.name == name) {
        Some(recipe) => recipe.fill(&mut rng, &mut builder),
        None => maps::SETS.iter().find(|(known, _)| *known == name)?.1(&mut rng, &mut builder),
    };
    Some(filled.and_then(|()| builder.finish()))
}

impl Recipe {
    fn fill(&self, rng: &mut ChaCha8Rng, builder: &mut DatasetBuilder) -> Result<()> {
        for _ in 0..self.pairs {
            let size = rng.random_range(self.sizes.clone());
            for (class, first) in self.classes.into_iter().zip([true, false]) {
                let mut graph = (self.draw)(rng, size, first);
                graph.label = Some(class.into());
                builder.add(shuffled(rng, graph))?;
            }
        }
        Ok(())
    }
}

/// Renumbers the nodes, so that their order tells nothing.
fn shuffled(rng: &mut ChaCha8Rng, mut graph: NewGraph) -> NewGraph {
    let mut numbers: Vec<u32> = (0..graph.nodes as u32).collect();
    numbers.shuffle(rng);
    for (a, b) in &mut graph.edges {
        (*a, *b) = (numbers[*a as usize], numbers[*b as usize]);
    }
    let mut labels: Vec<_> = numbers.into_iter().zip(graph.node_labels).collect();
    labels.sort();
    graph.node_labels = labels.into_iter().map(|(_, label)| label).collect();
    graph
}

fn labelled(size: u32, edges: Vec<(u32, u32)>, label: impl Fn(u32) -> &'static str) -> NewGraph {
    let node_labels = (0..size).map(|node| vec![label(node).into()]).collect();
    NewGraph { nodes: size as usize, edges, node_labels, ..NewGraph::default() }
}

/// A connected graph with half as many edges again as nodes. Each new edge runs from a node to an
/// earlier one that `suits` it, if there is one.
fn connected(
    rng: &mut ChaCha8Rng,
    size: u32,
    suits: impl Fn(u32, u32, bool) -> bool,
) -> Vec<(u32, u32)> {
    let mut edges = BTreeSet::new();
    let mut next = 1..size;
    while edges.len() < size as usize * 3 / 2 {
        let node = next.next().unwrap_or_else(|| rng.random_range(1..size));
        let typical = rng.random_bool(0.92);
        let partners: Vec<_> = (0..node).filter(|&other| suits(node, other, typical)).collect();
        edges.insert((partners.choose(rng).copied().unwrap_or(node - 1), node));
    }
    edges.into_iter().collect()
}

/// Nodes have three colours. Most edges join equal colours, or most join different ones.
fn colours(rng: &mut ChaCha8Rng, size: u32, alike: bool) -> NewGraph {
    let edges = connected(rng, size, |a, b, typical| (a % 3 == b % 3) == (alike == typical));
    labelled(size, edges, |node| ["red", "green", "blue"][node as usize % 3])
}

/// A third of the nodes are oxygen. The double bonds all touch oxygen, or none does.
fn bonds(rng: &mut ChaCha8Rng, size: u32, at_oxygen: bool) -> NewGraph {
    let is_oxygen = |node: u32| node % 3 == 2;
    let touches = |&(a, b): &(u32, u32)| is_oxygen(a) || is_oxygen(b);
    let doubles = size as usize / 3;
    // Either class could be made of the graph that is kept, so its shape tells nothing.
    let mut edges = loop {
        let edges = connected(rng, size, |_, _, _| true);
        if (doubles..=edges.len() - doubles).contains(&edges.iter().filter(|e| touches(e)).count())
        {
            break edges;
        }
    };
    edges.shuffle(rng);
    edges.sort_by_key(|edge| touches(edge) != at_oxygen);
    let bond = |edge| vec![if edge < doubles { "double" } else { "single" }.into()];
    let edge_labels = (0..edges.len()).map(bond).collect();
    NewGraph {
        edge_labels,
        ..labelled(size, edges, |node| if is_oxygen(node) { "O" } else { "C" })
    }
}

/// A path joins two equal communities, each a ring with short chords and with a triangle hanging
/// on either side. One triangle is red and one blue: in the same community, or not. No node is
/// within three hops of both, and what lies near each is the same in both classes.
fn far(rng: &mut ChaCha8Rng, size: u32, together: bool) -> NewGraph {
    let ring = (size - 16) / 2;
    let community = ring + 6;
    let mut one: Vec<_> = (0..ring).map(|node| (node, (node + 1) % ring)).collect();
    let mut chords: Vec<_> = (0..ring).map(|node| (node, (node + 2) % ring)).collect();
    chords.shuffle(rng);
    one.extend(&chords[..ring as usize / 3]);
    for (anchor, corner) in [(ring / 4, ring), (ring / 4 + ring / 2, ring + 3)] {
        one.extend([
            (anchor, corner),
            (corner, corner + 1),
            (corner + 1, corner + 2),
            (corner, corner + 2),
        ]);
    }
    let mut edges = one.clone();
    edges.extend(one.iter().map(|(a, b)| (a + community, b + community)));
    let path: Vec<_> = [0].into_iter().chain(2 * community..size).chain([community]).collect();
    edges.extend(path.windows(2).map(|step| (step[0], step[1])));
    let blue = ring + 3 + if together { 0 } else { community };
    labelled(size, edges, |node| match node {
        _ if (ring..ring + 3).contains(&node) => "red",
        _ if (blue..blue + 3).contains(&node) => "blue",
        _ => "plain",
    })
}
