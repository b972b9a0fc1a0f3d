//! A node's colour is a hash of what lies around it. It breaks ties without looking at node numbers.

use std::collections::VecDeque;

use sshpool_data::hash::finalise;

use super::pairs::Pairs;
use super::sketch::Sketch;

/// How many hops around a node its colour describes.
const HOPS: usize = 4;
/// A colour is rare if no more nodes than this have it.
const RARE: usize = 16;

/// Each node's colour.
pub fn colours(sketches: &[Sketch], edges: &Pairs) -> Vec<u64> {
    let own = |sketch: &Sketch| sketch.iter().fold(1, |hash, &sum| finalise(hash ^ sum as u64));
    let start = sketches.iter().map(own).collect();
    let mut colours = (0..HOPS).fold(start, |colours: Vec<u64>, _| refined(&colours, edges));
    let landmarks = landmarks(&colours);
    if landmarks.len() < colours.len() {
        locate(&mut colours, landmarks, edges);
    }
    colours
}

/// One step of Weisfeiler and Lehman: each colour takes in those of the node's neighbours.
pub fn refined(colours: &[u64], edges: &Pairs) -> Vec<u64> {
    let mut sums: Vec<u64> = colours.iter().map(|own| own.rotate_left(17)).collect();
    for [a, b] in edges.iter() {
        sums[a] = sums[a].wrapping_add(colours[b]);
        sums[b] = sums[b].wrapping_add(colours[a]);
    }
    sums.into_iter().map(finalise).collect()
}

/// The nodes of rare colours or, if there are none, of the least common.
fn landmarks(colours: &[u64]) -> Vec<usize> {
    let mut nodes = Vec::from_iter(0..colours.len());
    nodes.sort_unstable_by_key(|&node| colours[node]);
    let classes = || nodes.chunk_by(|&a, &b| colours[a] == colours[b]);
    let most = classes().map(<[usize]>::len).min().unwrap_or(0).max(RARE);
    classes().filter(|class| class.len() <= most).flatten().copied().collect()
}

/// Colours the nodes that no landmark is next to by their shortest paths from the nearest ones.
///
/// Inside a lattice or a long chain all edges would tie, and it would become one cluster at once.
/// More hops would part them too, but would each cost what this one search does.
fn locate(colours: &mut [u64], landmarks: Vec<usize>, edges: &Pairs) {
    let neighbours = edges.neighbours(colours.len());
    let mut distances = vec![u32::MAX; colours.len()];
    landmarks.iter().for_each(|&node| distances[node] = 0);
    let mut sums: Vec<u64> = colours.iter().map(|own| own.rotate_left(17)).collect();
    let mut waiting = VecDeque::from(landmarks);
    while let Some(node) = waiting.pop_front() {
        // All nodes one step nearer have come before, so its sum is whole.
        let (paths, further) = (finalise(sums[node]), distances[node] + 1);
        if distances[node] > 1 {
            colours[node] = paths;
        }
        for other in neighbours.row(node).iter().map(|&other| other as usize) {
            if distances[other] == u32::MAX {
                distances[other] = further;
                waiting.push_back(other);
            }
            if distances[other] == further {
                sums[other] = sums[other].wrapping_add(paths);
            }
        }
    }
}
