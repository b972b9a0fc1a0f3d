//! What speaks for a prediction, and how the page lists it.

use minijinja::{Value, context};
use serde::Serialize;
use sshpool_data::figure;
use sshpool_nn::{Example, Substructure};

/// So many nodes, and so many edges, are listed on either side.
const MOST_LISTED: usize = 5;

/// Attributions are in log odds, or in a target's own units.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Reasons {
    /// The class or target that a positive attribution speaks for, or raises.
    pub explained: String,
    /// It speaks for a 0 of that target, which is what the model predicts.
    pub is_for_zero: bool,
    /// For each node.
    pub attributions: Vec<f64>,
    /// For each edge.
    pub edge_attributions: Vec<f64>,
    /// What a forest found most telling.
    pub substructures: Vec<Found>,
    /// 0 or 1; `None` if the model has no sketches of its training graphs.
    pub unfamiliar: Option<u8>,
    /// Why it is 1.
    pub oddities: Vec<&'static str>,
    /// The nearest training graphs.
    pub similar: Vec<Similar>,
}

/// A [`Substructure`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Found {
    pub kind: &'static str,
    pub nodes: Vec<u32>,
    pub count: usize,
    pub attribution: f64,
}

impl From<Substructure> for Found {
    fn from(Substructure { kind, nodes, count, effect, .. }: Substructure) -> Self {
        Self { kind, nodes, count, attribution: effect }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Similar {
    #[serde(flatten)]
    pub example: Example,
    /// From 0 to 1.
    pub similarity: f32,
}

pub fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, figure(value))
}

impl Reasons {
    /// For the template, with the nodes under these names.
    pub fn view(&self, names: &[String], edges: &[(u32, u32)]) -> Value {
        let name = |node: u32| names[node as usize].as_str();
        let edge_names =
            Vec::from_iter(edges.iter().map(|&(a, b)| format!("{} – {}", name(a), name(b))));
        let substructure = |Found { kind, nodes, count, attribution }: &Found| {
            let nodes = Vec::from_iter(nodes.iter().map(|&node| name(node)));
            context! { kind, nodes, count, attribution => signed(*attribution) }
        };
        let similar = |Similar { example, similarity }: &Similar| {
            let numbers = example
                .targets
                .iter()
                .map(|value| value.map_or("-".into(), |value| value.to_string()));
            let target =
                example.label.clone().unwrap_or_else(|| Vec::from_iter(numbers).join(", "));
            let smiles = example.smiles.as_deref().unwrap_or_default();
            context! { graph => example.graph, smiles, target, similarity => format!("{similarity:.2}") }
        };
        context! {
            explained => self.explained,
            is_for_zero => self.is_for_zero,
            nodes => extremes(names, &self.attributions),
            edges => extremes(&edge_names, &self.edge_attributions),
            substructures => Vec::from_iter(self.substructures.iter().map(substructure)),
            oddities => self.oddities,
            similar => Vec::from_iter(self.similar.iter().map(similar)),
        }
    }
}

/// The names and values of the most positive, and of the most negative.
fn extremes(names: &[String], values: &[f64]) -> [Vec<(String, String)>; 2] {
    [1.0, -1.0].map(|sign| {
        let mut own: Vec<_> =
            names.iter().zip(values).filter(|(_, value)| sign * **value > 0.0).collect();
        own.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        own.into_iter()
            .take(MOST_LISTED)
            .map(|(name, &value)| (name.clone(), signed(value)))
            .collect()
    })
}
