//! The public data sets whose counts and authors are known.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::{Dataset, column::Side};

static REGISTRY: LazyLock<Vec<PublicSet>> = LazyLock::new(|| {
    let rows = csv::Reader::from_reader(include_str!("../registry.csv").as_bytes());
    rows.into_deserialize().collect::<Result<_, _>>().expect("the registry is well formed")
});

/// A set of the TUDataset collection (Morris, Kriege, Bause, Kersting, Mutzel and Neumann, 2020).
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct PublicSet {
    /// Its name in the collection.
    pub name: String,
    aliases: String,
    /// The number of graphs with nodes.
    pub graphs: usize,
    /// The number of nodes.
    pub nodes: usize,
    /// The number of distinct undirected edges.
    pub edges: usize,
    /// The number of classes.
    pub classes: usize,
    /// Who made and labelled it: the work to cite.
    pub credit: String,
}

impl PublicSet {
    /// Every registered set.
    pub fn all() -> &'static [Self] {
        &REGISTRY
    }

    /// The set of this name or alias, in any letter case and with `_` for `-`.
    pub fn find(name: &str) -> Option<&'static Self> {
        let name = name.replace('_', "-");
        Self::all().iter().find(|set| {
            let mut names = set.aliases.split_whitespace().chain([set.name.as_str()]);
            names.any(|known| known.eq_ignore_ascii_case(&name))
        })
    }

    /// A warning if `dataset` does not have this set's counts.
    pub(crate) fn difference(&self, dataset: &Dataset) -> Option<String> {
        let graphs = dataset.graphs().iter().filter(|graph| graph.node_count() > 0).count();
        let [nodes, edges] = Side::BOTH.map(|side| dataset.row_count(side));
        let found = (graphs, nodes, edges, dataset.classes().len());
        let published = (self.graphs, self.nodes, self.edges, self.classes);
        (found != published).then(|| {
            format!(
                "this is not the published {}: its graphs, nodes, edges and classes number \
                 {found:?}, not {published:?}",
                self.name
            )
        })
    }
}
