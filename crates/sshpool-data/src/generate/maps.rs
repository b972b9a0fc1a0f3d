//! Street maps, whose targets lie too far apart for any neighbourhood to show them.
//!
//! A map is the largest connected part of a square grid that has lost a fifth of its edges.

use std::collections::VecDeque;

use rand::{RngExt, rngs::ChaCha8Rng, seq::IndexedRandom};

use super::{labelled, shuffled};
use crate::{Adjacency, DatasetBuilder, GraphArrays, Result};

const GRAPHS: usize = 1500;
const SIDE: usize = 12;
/// The chance that an edge of the grid is there.
const OPEN: f64 = 0.8;

/// Labels a map's nodes, and says whether that makes it of the second class. `None` asks for another map.
type Question = fn(&mut ChaCha8Rng, &Adjacency) -> Option<(Vec<&'static str>, bool)>;

/// Fills a data set.
pub(super) type Fill = fn(&mut ChaCha8Rng, &mut DatasetBuilder) -> Result<()>;

pub(super) const SETS: [(&str, Fill); 4] = [
    ("builtin-islands", |rng, into| ask(islands, ["separate", "touching"], rng, into)),
    ("builtin-linked", |rng, into| ask(linked, ["cut", "linked"], rng, into)),
    ("builtin-apart", |rng, into| ask(apart, ["near", "far"], rng, into)),
    ("builtin-diameter", diameters),
];

/// The two classes alternate.
fn ask(
    question: Question,
    classes: [&str; 2],
    rng: &mut ChaCha8Rng,
    builder: &mut DatasetBuilder,
) -> Result<()> {
    let mut count = 0;
    while count < GRAPHS {
        let map = draw_map(rng, SIDE)?;
        let Some((labels, is_second)) = question(rng, &map) else { continue };
        if usize::from(is_second) == count % 2 {
            let mut graph =
                labelled(labels.len() as u32, map.edges().collect(), |node| labels[node as usize]);
            graph.label = Some(classes[count % 2].into());
            builder.add(shuffled(rng, graph))?;
            count += 1;
        }
    }
    Ok(())
}

/// The maps are of many shapes and about one size, so that counting nodes does not tell.
fn diameters(rng: &mut ChaCha8Rng, builder: &mut DatasetBuilder) -> Result<()> {
    for _ in 0..GRAPHS {
        let width = rng.random_range(SIDE / 2..=SIDE);
        let map = draw_map(rng, width)?;
        let farthest = |node| hops_from(&map, node, |_| true).into_iter().flatten().max();
        let diameter = (0..map.node_count()).filter_map(farthest).max().unwrap_or(0);
        let graph = shuffled(rng, labelled(map.node_count() as u32, map.edges().collect(), |_| ""));
        builder.add_arrays(&GraphArrays {
            targets: &[diameter as f64],
            ..GraphArrays::new(graph.nodes, &graph.edges)
        })?;
    }
    builder.targets.take_as_quantities();
    Ok(())
}

/// The grid is `width` cells wide, and has about [`SIDE`]² of them. Over half are in the map.
fn draw_map(rng: &mut ChaCha8Rng, width: usize) -> Result<Adjacency> {
    let cells = SIDE * SIDE / width * width;
    loop {
        let across = (0..cells).filter(|cell| (cell + 1) % width > 0).map(|cell| (cell, cell + 1));
        let down = (0..cells - width).map(|cell| (cell, cell + width));
        let edges = across.chain(down).filter(|_| rng.random_bool(OPEN));
        let grid = Adjacency::from_edges(
            cells,
            &Vec::from_iter(edges.map(|(a, b)| (a as u32, b as u32))),
        )?;
        let reached = hops_from(&grid, rng.random_range(0..cells), |_| true);
        let kept: Vec<_> =
            (0..cells as u32).filter(|&cell| reached[cell as usize].is_some()).collect();
        if 2 * kept.len() > cells {
            let number = |cell: u32| kept.binary_search(&cell).ok().map(|at| at as u32);
            let edges: Vec<_> =
                grid.edges().filter_map(|(a, b)| number(a).zip(number(b))).collect();
            return Adjacency::from_edges(kept.len(), &edges);
        }
    }
}

/// Each node's distance from `start`, on paths through the nodes that `passes` lets through.
fn hops_from(map: &Adjacency, start: usize, passes: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let (mut hops, mut waiting) = (vec![None; map.node_count()], VecDeque::from([(start, 0)]));
    hops[start] = Some(0);
    while let Some((node, distance)) = waiting.pop_front() {
        for next in map.neighbours(node).iter().map(|&next| next as usize) {
            if hops[next].is_none() && passes(next) {
                hops[next] = Some(distance + 1);
                waiting.push_back((next, distance + 1));
            }
        }
    }
    hops
}

/// Two random walks each paint a sixth of the map. Do they touch?
fn islands(rng: &mut ChaCha8Rng, map: &Adjacency) -> Option<(Vec<&'static str>, bool)> {
    let (mut labels, mut node) = (vec!["plain"; map.node_count()], 0);
    let each = map.node_count() / 6;
    for _ in 0..2 {
        node = rng.random_range(0..map.node_count());
        let mut left = each;
        loop {
            left -= usize::from(std::mem::replace(&mut labels[node], "painted") == "plain");
            if left == 0 {
                break;
            }
            node = *map.neighbours(node).choose(rng)? as usize;
        }
    }
    let joined =
        hops_from(map, node, |other| labels[other] == "painted").into_iter().flatten().count();
    Some((labels, joined == 2 * each))
}

/// Three nodes in ten are shut. Does an open path join the two marked ones?
fn linked(rng: &mut ChaCha8Rng, map: &Adjacency) -> Option<(Vec<&'static str>, bool)> {
    let mut labels = Vec::from_iter(
        (0..map.node_count()).map(|_| if rng.random_bool(0.3) { "shut" } else { "open" }),
    );
    let (ends, distance) = mark_two(rng, map, &mut labels)?;
    let [first, second] = ends.map(|end| hops_from(map, end, |node| labels[node] != "shut"));
    // A mark that is shut in nearby would give the answer away.
    let is_open_far = |hops: &[Option<usize>]| hops.iter().flatten().any(|&distance| distance >= 7);
    let is_fair = (8..=14).contains(&distance) && is_open_far(&first) && is_open_far(&second);
    is_fair.then(|| (labels, first[ends[1]].is_some()))
}

/// Are the two marked nodes 8 to 10 hops apart, or 14 to 18?
fn apart(rng: &mut ChaCha8Rng, map: &Adjacency) -> Option<(Vec<&'static str>, bool)> {
    let mut labels = vec!["plain"; map.node_count()];
    let (_, distance) = mark_two(rng, map, &mut labels)?;
    matches!(distance, 8..=10 | 14..=18).then_some((labels, distance >= 14))
}

/// Marks two nodes, and returns them with their distance.
fn mark_two(
    rng: &mut ChaCha8Rng,
    map: &Adjacency,
    labels: &mut [&str],
) -> Option<([usize; 2], usize)> {
    let ends = [(); 2].map(|()| rng.random_range(0..map.node_count()));
    ends.iter().for_each(|&end| labels[end] = "marked");
    Some((ends, hops_from(map, ends[0], |_| true)[ends[1]]?))
}
