//! Who hears whom in a batch, with directions, loops and parallel edges.

use burn::tensor::Device;
use sshpool_data::{EncodedGraph, FeatureRows, Links};
use sshpool_ops::{Pattern, column};

use super::{Edges, SparseRows};
use crate::pool::Membership;

/// The messages of a convolution. Those of a simple graph go both ways over its [`Edges`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Messages {
    /// Row i lists the senders to node i, and there may be a row of features for each entry.
    pub along: (Edges, Option<SparseRows>),
    /// If edges have directions, the same for the messages from targets to sources.
    pub against: Option<(Edges, Option<SparseRows>)>,
}

impl Messages {
    /// Both ways over each edge, without features.
    pub fn over(edges: Edges) -> Self {
        Self { along: (edges, None), against: None }
    }

    /// `None` unless the graphs have links.
    pub(super) fn of_links(graphs: &[&EncodedGraph], device: &Device) -> Option<Self> {
        let links: Vec<_> =
            graphs.iter().map(|graph| graph.adjacency.links()).collect::<Option<_>>()?;
        let against = links[0].against().map(|_| join(graphs, &links, 1, device));
        Some(Self { along: join(graphs, &links, 0, device), against })
    }

    /// The messages between coarse nodes: one wherever their members have any. `None` unless
    /// edges have directions, since the coarse graph's own edges then say the same.
    pub fn pooled(&self, membership: &Membership, device: &Device) -> Option<Self> {
        self.against.as_ref()?;
        let fine = Edges::new(self.along.0.pattern().clone(), None);
        let along = membership.connect(&fine, device).pattern().clone();
        let against = Some((Edges::new(along.transposed().0, None), None));
        Some(Self { along: (Edges::new(along, None), None), against })
    }

    /// The same without weights and features.
    pub fn bare(&self) -> Self {
        let bare = |(edges, _): &(Edges, _)| (Edges::new(edges.pattern().clone(), None), None);
        Self { along: bare(&self.along), against: self.against.as_ref().map(bare) }
    }
}

/// Each graph's messages at position `way` of [`Links::messages`], side by side.
fn join(
    graphs: &[&EncodedGraph],
    links: &[&Links],
    way: usize,
    device: &Device,
) -> (Edges, Option<SparseRows>) {
    let (mut offsets, mut senders, mut weights) = (vec![0], Vec::new(), Vec::new());
    let mut rows: Vec<FeatureRows> = Vec::new();
    for (graph, links) in graphs.iter().zip(links) {
        let own =
            links.messages().nth(way).expect("the graphs of a batch are all directed, or none");
        let (first_node, first_entry) = (offsets.len() as u32 - 1, senders.len() as u32);
        offsets.extend(own.offsets[1..].iter().map(|offset| offset + first_entry));
        senders.extend(own.senders.iter().map(|sender| sender + first_node));
        if let Some(all) = graph.adjacency.link_weights() {
            weights.extend(own.edges.iter().map(|&edge| all[edge as usize]));
        }
        if let Some(arcs) = &graph.arcs {
            // Both ways have as many messages.
            let entries = own.senders.len() * arcs.per_row;
            let span = way * entries..(way + 1) * entries;
            let (columns, values) =
                (arcs.columns[span.clone()].to_vec(), arcs.values[span].to_vec());
            rows.push(FeatureRows { columns, values, ..*arcs });
        }
    }
    let nodes = offsets.len() - 1;
    let weights = (!weights.is_empty()).then(|| column(weights, device));
    let edges = Edges::new(Pattern::new(offsets, senders, nodes), weights);
    let rows = SparseRows::stack(&Vec::from_iter(&rows), &[], device);
    (edges, rows)
}
