//! Node features computed from a graph's edges and size.

use serde::{Deserialize, Serialize};

use super::scale::{Moments, Scale};
use crate::{Adjacency, DataConfig, Graph};

/// A standardised node feature that needs no column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Structural {
    /// ln(1 + degree).
    LogDegree,
    /// ln(the graph's number of nodes).
    LogSize,
    /// The least, greatest, mean and deviation of the neighbours' log degrees; 0 for a lone node.
    NeighbourDegrees,
    /// The share of pairs of neighbours that an edge joins.
    Clustering,
    /// ln(1 + the number of kept edges that end at the node), and the same for those that start there.
    LogLinks,
    /// ln(1 + the node's number of loops).
    LogLoops,
}

impl Structural {
    /// Those that are `wanted`. The log degree brings along its like for the edges that `data` keeps.
    pub(super) fn all_for(wanted: &[Self], data: &DataConfig) -> impl Iterator<Item = Self> {
        let further = [
            (Self::LogLinks, data.directed || data.parallel_edges),
            (Self::LogLoops, data.self_loops),
        ];
        let is_brought = |&(made, is_kept): &(Self, bool)| {
            is_kept && wanted.contains(&Self::LogDegree) && !wanted.contains(&made)
        };
        let further: Vec<_> =
            further.into_iter().filter(is_brought).map(|(made, _)| made).collect();
        wanted.iter().copied().chain(further)
    }

    pub(super) fn width(self) -> usize {
        match self {
            Self::NeighbourDegrees => 4,
            Self::LogLinks => 2,
            _ => 1,
        }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::LogDegree => "log degree",
            Self::LogSize => "log size",
            Self::NeighbourDegrees => "neighbours' degrees",
            Self::Clustering => "clustering coefficient",
            Self::LogLinks => "log edges in and out",
            Self::LogLoops => "log loops",
        }
    }

    pub(super) fn fit(self, graphs: &[&Graph]) -> Vec<Scale> {
        let mut moments = vec![Moments::default(); self.width()];
        for graph in graphs {
            for row in self.values(graph).chunks(self.width()) {
                moments.iter_mut().zip(row).for_each(|(sums, &value)| sums.add(value.into()));
            }
        }
        moments.iter().map(|sums| sums.scale(false)).collect()
    }

    /// [`Self::width`] numbers for each node.
    pub(super) fn values(self, graph: &Graph) -> Vec<f32> {
        let adjacency = &**graph.adjacency();
        let nodes = adjacency.node_count();
        let log_degrees = || (0..nodes).map(|node| log_count(adjacency.degree(node)));
        match self {
            Self::LogDegree => log_degrees().collect(),
            Self::LogSize => vec![(nodes as f32).ln(); nodes],
            Self::NeighbourDegrees => {
                let logs: Vec<_> = log_degrees().collect();
                let around = |node| adjacency.neighbours(node).iter().map(|&n| logs[n as usize]);
                (0..nodes).flat_map(|node| summary(around(node))).collect()
            }
            Self::Clustering => graph.clustering.get_or_init(|| clustering(adjacency)).to_vec(),
            Self::LogLinks => (0..nodes)
                .flat_map(|node| senders(adjacency, node).map(|all| log_count(all.len())))
                .collect(),
            Self::LogLoops => {
                let loops = |node| {
                    senders(adjacency, node)[0]
                        .iter()
                        .filter(|&&from| from as usize == node)
                        .count()
                };
                (0..nodes).map(|node| log_count(loops(node))).collect()
            }
        }
    }
}

fn log_count(count: usize) -> f32 {
    ((1 + count) as f32).ln()
}

/// The other end of each edge that ends at `node`, and of each that starts there.
fn senders(adjacency: &Adjacency, node: usize) -> [&[u32]; 2] {
    let Some(links) = adjacency.links() else { return [adjacency.neighbours(node); 2] };
    [links.along(), links.against().unwrap_or(links.along())].map(|all| all.senders_to(node))
}

fn summary(values: impl Iterator<Item = f32>) -> [f32; 4] {
    let (mut least, mut greatest, mut moments) = (f32::MAX, 0f32, Moments::default());
    for value in values {
        (least, greatest) = (least.min(value), greatest.max(value));
        moments.add(value.into());
    }
    [least.min(greatest), greatest, moments.mean() as f32, moments.deviation() as f32]
}

fn clustering(graph: &Adjacency) -> Box<[f32]> {
    let pairs = |node| (graph.degree(node) * graph.degree(node).saturating_sub(1) / 2).max(1);
    let each = graph.triangles().into_iter().enumerate();
    each.map(|(node, triangles)| triangles as f32 / pairs(node) as f32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DatasetBuilder, NewGraph};

    #[test]
    fn values_of_a_triangle_with_a_tail_and_a_lone_node() {
        let mut builder = DatasetBuilder::new("test");
        let edges = vec![(0, 1), (1, 2), (2, 0), (2, 3)];
        builder.add(NewGraph { nodes: 5, edges, ..NewGraph::default() }).unwrap();
        let dataset = builder.finish().unwrap();
        let values = |made: Structural| made.values(&dataset.graphs()[0]);
        assert_eq!(values(Structural::Clustering), [1.0, 1.0, 1.0 / 3.0, 0.0, 0.0]);
        assert_eq!(values(Structural::LogDegree), [3f32, 3.0, 4.0, 2.0, 1.0].map(f32::ln));
        assert_eq!(values(Structural::LogSize), [5f32.ln(); 5]);
        let (low, high) = (3f32.ln(), 4f32.ln());
        let around = values(Structural::NeighbourDegrees);
        assert_eq!(around[..4], [low, high, (low + high) / 2.0, (high - low) / 2.0]);
        assert_eq!(around[16..], [0.0; 4]);
    }
}
