//! Deterministic graph drawing: distances on the page follow distances in the graph.
//!
//! Each connected component minimises stress by stochastic gradient descent (Zheng, Pawar and
//! Goodman, 2019). In a large graph a few pivots stand in for all distant nodes.

use std::collections::HashMap;

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

/// The length that an edge aims at, in pixels.
const EDGE: f32 = 52.0;
/// The space left between packed boxes, in pixels.
const GAP: f32 = 10.0;
/// Node-pivot pairs per drawing. Up to 700 nodes, every node is a pivot.
const PIVOT_TERMS: usize = 490_000;
const EPOCHS: u16 = 30;

/// A position or a size, in pixels.
pub type Point = [f32; 2];

/// Node centres inside a box with a corner at the origin.
pub struct Drawing {
    /// The centre of each node.
    pub centres: Vec<Point>,
    /// The width and height of the box.
    pub size: Point,
}

/// Draws a graph whose nodes are discs of the given radii.
pub fn draw(radii: &[f32], edges: &[(u32, u32)]) -> Drawing {
    let mut neighbours = vec![Vec::new(); radii.len()];
    for &(a, b) in edges {
        neighbours[a as usize].push(b as usize);
        neighbours[b as usize].push(a as usize);
    }
    let pivots = (PIVOT_TERMS / radii.len().max(1)).max(30);
    let mut hops = vec![u32::MAX; radii.len()];
    let mut components = Vec::new();
    for start in 0..radii.len() {
        if hops[start] == u32::MAX {
            components.push(search(&neighbours, start, &mut hops));
        }
    }
    components.sort_by_key(|members| std::cmp::Reverse(members.len()));

    let mut local = vec![0; radii.len()];
    let mut parts = Vec::new();
    for members in &components {
        members.iter().enumerate().for_each(|(at, &node)| local[node] = at);
        let renumbered = |&node: &usize| neighbours[node].iter().map(|&to| local[to]).collect();
        let radii: Vec<f32> = members.iter().map(|&node| radii[node]).collect();
        let mut centres = settle(&members.iter().map(renumbered).collect::<Vec<_>>(), pivots);
        lay_flat(&mut centres);
        separate(&mut centres, &radii);
        parts.push(framed(centres, &radii));
    }
    let (corners, size) = pack(&parts.iter().map(|part| part.size).collect::<Vec<_>>());
    let mut centres = vec![[0.0; 2]; radii.len()];
    for ((members, part), corner) in components.iter().zip(parts).zip(corners) {
        for (&node, [x, y]) in members.iter().zip(part.centres) {
            centres[node] = [corner[0] + x, corner[1] + y];
        }
    }
    Drawing { centres, size }
}

/// Puts boxes in rows, in order. Returns their top left corners and the size of the whole.
pub fn pack(sizes: &[Point]) -> (Vec<Point>, Point) {
    let area: f32 = sizes.iter().map(|[w, h]| (w + GAP) * (h + GAP)).sum();
    let limit = sizes.iter().map(|size| size[0]).fold(1.35 * area.sqrt(), f32::max);
    let (mut x, mut y, mut whole) = (0.0, 0.0, [0.0f32; 2]);
    let mut corners = Vec::new();
    for &[width, height] in sizes {
        if x + width > limit {
            (x, y) = (0.0, whole[1] + GAP);
        }
        corners.push([x, y]);
        whole = [whole[0].max(x + width), whole[1].max(y + height)];
        x += width + GAP;
    }
    (corners, whole)
}

/// Breadth-first search through the nodes whose `hops` are still `u32::MAX`. Returns them in order.
fn search(neighbours: &[Vec<usize>], start: usize, hops: &mut [u32]) -> Vec<usize> {
    hops[start] = 0;
    let (mut order, mut next) = (vec![start], 0);
    while let Some(&node) = order.get(next) {
        next += 1;
        for &to in &neighbours[node] {
            if hops[to] == u32::MAX {
                hops[to] = hops[node] + 1;
                order.push(to);
            }
        }
    }
    order
}

/// Asks `node` to lie `distance` edges from `anchor`.
struct Term {
    node: usize,
    anchor: usize,
    distance: f32,
    weight: f32,
}

fn stress_terms(neighbours: &[Vec<usize>], pivots: usize) -> Vec<Term> {
    let count = neighbours.len();
    let pivots = pivots.min(count);
    let stands_for = count as f32 / pivots as f32;
    let mut terms = Vec::new();
    let (mut anchor, mut to_pivots) = (0, vec![u32::MAX; count]);
    for _ in 0..pivots {
        let mut hops = vec![u32::MAX; count];
        search(neighbours, anchor, &mut hops);
        for (node, &hops) in hops.iter().enumerate() {
            to_pivots[node] = to_pivots[node].min(hops);
            if hops > 1 {
                let distance = hops as f32;
                // A close pivot speaks for itself alone, a distant one for its region.
                let weight = stands_for.min(distance - 1.0) / (distance * distance);
                terms.push(Term { node, anchor, distance, weight });
            }
        }
        anchor = (0..count).max_by_key(|&node| to_pivots[node]).unwrap_or(0);
    }
    for (node, near) in neighbours.iter().enumerate() {
        for &anchor in near {
            // The edges of a hub are longer, to make room for its neighbours.
            let crowd = near.len().max(neighbours[anchor].len()) as f32;
            let distance = (crowd / 12.0).sqrt().max(1.0);
            terms.push(Term { node, anchor, distance, weight: 1.0 });
        }
    }
    terms
}

/// Positions of low stress for a connected graph.
fn settle(neighbours: &[Vec<usize>], pivots: usize) -> Vec<Point> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut at: Vec<Point> = neighbours.iter().map(|_| [rng.random(), rng.random()]).collect();
    let mut terms = stress_terms(neighbours, pivots);
    terms.shuffle(&mut rng);
    let first_step = 1.0 / terms.iter().map(|term| term.weight).fold(1.0, f32::min);
    // Dense graphs, as coarse ones tend to be, get more room for their edges.
    let degree = neighbours.iter().map(Vec::len).sum::<usize>() as f32 / neighbours.len() as f32;
    let unit = EDGE * (degree / 4.5).clamp(1.0, 2.2);
    for epoch in 0..EPOCHS {
        let progress = f32::from(epoch) / f32::from(EPOCHS - 1);
        let step = first_step * (0.02 / first_step).powf(progress);
        for term in &terms {
            let ([x, y], [ax, ay]) = (at[term.node], at[term.anchor]);
            let length = ((x - ax) * (x - ax) + (y - ay) * (y - ay)).sqrt().max(1e-6);
            let pull = (step * term.weight).min(1.0) * (length - term.distance * unit) / length;
            at[term.node] = [x - pull * (x - ax), y - pull * (y - ay)];
        }
    }
    at
}

/// Centres the points and turns their longest axis horizontal, as screens are wide.
fn lay_flat(points: &mut [Point]) {
    let mean = [0, 1].map(|axis| points.iter().map(|p| p[axis]).sum::<f32>() / points.len() as f32);
    let (mut spread, mut skew) = (0.0, 0.0f32);
    for [x, y] in points.iter_mut() {
        (*x, *y) = (*x - mean[0], *y - mean[1]);
        spread += *x * *x - *y * *y;
        skew += 2.0 * *x * *y;
    }
    let (sin, cos) = (skew.atan2(spread) / 2.0).sin_cos();
    for [x, y] in points {
        (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
    }
}

/// Pushes overlapping discs apart, enlarging the drawing while they are too crowded for that.
fn separate(points: &mut [Point], radii: &[f32]) {
    const CLEARANCE: f32 = 5.0;
    let cell = 2.0 * radii.iter().copied().fold(0.0, f32::max) + CLEARANCE;
    let cell_of = |point: Point| point.map(|coordinate| (coordinate / cell).floor() as i32);
    for _ in 0..150 {
        let mut grid: HashMap<[i32; 2], Vec<usize>> = HashMap::new();
        let mut overlaps = 0;
        for a in 0..points.len() {
            let [column, row] = cell_of(points[a]);
            let around = (0..9).filter_map(|at| grid.get(&[column + at % 3 - 1, row + at / 3 - 1]));
            // The cap keeps a pile of nodes on one spot from taking quadratic time.
            for &b in around.flat_map(|cell| cell.iter().rev().take(16)) {
                let ([ax, ay], [bx, by]) = (points[a], points[b]);
                let (dx, dy) = if [ax, ay] == [bx, by] { (0.1, 0.1) } else { (ax - bx, ay - by) };
                let length = (dx * dx + dy * dy).sqrt();
                let lack = radii[a] + radii[b] + CLEARANCE - length;
                if lack > 0.0 {
                    let push = 0.5 * lack / length;
                    points[a] = [ax + push * dx, ay + push * dy];
                    points[b] = [bx - push * dx, by - push * dy];
                    overlaps += usize::from(lack > CLEARANCE / 2.0);
                }
            }
            grid.entry(cell_of(points[a])).or_default().push(a);
        }
        if overlaps == 0 {
            return;
        }
        let growth = 1.0 + 0.02 * (overlaps as f32 / points.len() as f32).min(4.0);
        points.iter_mut().flatten().for_each(|coordinate| *coordinate *= growth);
    }
}

/// Moves the discs into the smallest box at the origin.
fn framed(mut centres: Vec<Point>, radii: &[f32]) -> Drawing {
    let size = [0, 1].map(|axis| {
        let low = centres.iter().zip(radii).map(|(c, r)| c[axis] - r).fold(f32::MAX, f32::min);
        centres.iter_mut().for_each(|centre| centre[axis] -= low);
        centres.iter().zip(radii).map(|(c, r)| c[axis] + r).fold(0.0, f32::max)
    });
    Drawing { centres, size }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distance(drawing: &Drawing, a: usize, b: usize) -> f32 {
        let ([ax, ay], [bx, by]) = (drawing.centres[a], drawing.centres[b]);
        (ax - bx).hypot(ay - by)
    }

    #[test]
    fn a_grid_unfolds_with_and_without_pivots() {
        for side in [8, 30] {
            let count = side * side;
            let across = (0..count).filter(|node| node % side > 0).map(|node| (node - 1, node));
            let edges: Vec<_> = across.chain((side..count).map(|n| (n - side, n))).collect();
            let drawing = draw(&vec![10.0; count as usize], &edges);
            for &(a, b) in &edges {
                assert!(distance(&drawing, a as usize, b as usize) < 2.0 * EDGE);
            }
            assert!(distance(&drawing, 0, count as usize - 1) > side as f32 * EDGE);
        }
    }

    #[test]
    fn discs_stay_apart_and_inside_the_box() {
        let star = (1..200).map(|leaf| (0, leaf));
        let clique = (200..230).flat_map(|a| (200..a).map(move |b| (a, b)));
        let radii: Vec<f32> = (0..240).map(|node| 9.0 + (node % 8) as f32).collect();
        let drawing = draw(&radii, &star.chain(clique).collect::<Vec<_>>());
        for (a, centre) in drawing.centres.iter().enumerate() {
            assert!((0..2).all(|axis| (0.0..drawing.size[axis]).contains(&centre[axis])));
            assert!((0..a).all(|b| distance(&drawing, a, b) >= radii[a] + radii[b]));
        }
    }
}
