//! The edges of a graph that is not simple.

/// A graph's edges with their directions, loops and repeats, as far as the `[data]` table keeps them.
///
/// ```
/// use sshpool_data::{DataConfig, DatasetBuilder, GraphArrays};
///
/// let mut config = DataConfig::default();
/// config.directed = true;
/// let mut builder = DatasetBuilder::with_config("calls", &config);
/// builder.add_arrays(&GraphArrays::new(2, &[(1, 0)]))?;
/// let dataset = builder.finish()?;
/// let links = dataset.graphs()[0].adjacency().links().unwrap();
/// assert_eq!(links.ends(), [(1, 0)]);
/// assert_eq!(links.along().senders_to(0), [1]);
/// # Ok::<(), sshpool_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Links {
    ends: Vec<(u32, u32)>,
    along: Messages,
    against: Option<Messages>,
}

/// What each node hears, as compressed rows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Messages {
    /// Where each node's messages start, and at last where they end.
    pub offsets: Vec<u32>,
    /// The node that each message comes from.
    pub senders: Vec<u32>,
    /// The position in [`Links::ends`] of the edge that it comes over.
    pub edges: Vec<u32>,
}

impl Links {
    pub(crate) fn new(nodes: usize, ends: Vec<(u32, u32)>, directed: bool) -> Self {
        let forwards = || ends.iter().zip(0..).map(|(&(from, to), edge)| [to, from, edge]);
        let backwards = || forwards().map(|[to, from, edge]| [from, to, edge]);
        let (along, against) = if directed {
            (Messages::new(nodes, forwards()), Some(Messages::new(nodes, backwards())))
        } else {
            let returning = backwards().filter(|[to, from, _]| to != from);
            (Messages::new(nodes, forwards().chain(returning)), None)
        };
        Self { ends, along, against }
    }

    /// The source and the target of each edge. Without directions, the lower node comes first.
    pub fn ends(&self) -> &[(u32, u32)] {
        &self.ends
    }

    /// The messages from sources to targets. Without directions, they go both ways.
    pub fn along(&self) -> &Messages {
        &self.along
    }

    /// The messages from targets to sources, if edges have directions.
    pub fn against(&self) -> Option<&Messages> {
        self.against.as_ref()
    }

    /// [`Self::along`], and then any [`Self::against`].
    pub fn messages(&self) -> impl Iterator<Item = &Messages> + Clone {
        std::iter::once(&self.along).chain(&self.against)
    }
}

impl Messages {
    /// From the receiver, sender and edge of each message.
    fn new(nodes: usize, messages: impl Iterator<Item = [u32; 3]>) -> Self {
        let mut messages: Vec<_> = messages.collect();
        messages.sort_unstable();
        let start = |node| messages.partition_point(|&[receiver, ..]| receiver < node) as u32;
        Self {
            offsets: (0..=nodes as u32).map(start).collect(),
            senders: messages.iter().map(|&[_, sender, _]| sender).collect(),
            edges: messages.iter().map(|&[.., edge]| edge).collect(),
        }
    }

    /// The nodes that `node` hears, ascending. Panics if there is no such node.
    pub fn senders_to(&self, node: usize) -> &[u32] {
        &self.senders[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }
}
