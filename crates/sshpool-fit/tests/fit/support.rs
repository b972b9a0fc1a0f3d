use std::ops::Range;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sshpool_fit::{Dataset, DatasetBuilder, Event, Fit, GraphArrays, Model, Observer};

/// Paths of 4 to 10 nodes, alternately of the classes `ice` and `tea`, which node labels give away.
pub fn toy(positions: Range<usize>) -> Dataset {
    let mut builder = DatasetBuilder::new("toy");
    for position in positions {
        let (class, nodes) = (position % 2, 4 + position / 2 % 7);
        let edges: Vec<_> = (1..nodes as u32).map(|node| (node - 1, node)).collect();
        let labels: Vec<_> =
            (0..nodes).map(|node| if node == position % 3 { 2 } else { class as i64 }).collect();
        let mut graph = GraphArrays::new(nodes, &edges);
        (graph.label, graph.node_labels) = (Some(["ice", "tea"][class]), &labels);
        builder.add_arrays(&graph).unwrap();
    }
    builder.finish().unwrap()
}

/// A small fit that learns [`toy`].
pub fn quick(method: &str) -> Fit {
    Fit::new(method)
        .epochs(12)
        .set("train.batch_size", 8)
        .set("train.learning_rate", 0.01)
        .set("model.width", 12)
}

pub fn probabilities(model: &Model, graphs: &Dataset) -> Vec<Vec<f32>> {
    let predictions = model.predict(graphs).unwrap().graphs;
    predictions.into_iter().map(|prediction| prediction.unwrap().probabilities).collect()
}

/// Runs a function after each epoch, with its number.
pub struct AfterEpoch<F>(pub F);

impl<F: Fn(usize) + Send + Sync> Observer for AfterEpoch<F> {
    fn hear(&self, event: &Event) {
        if let Event::Epoch { epoch, .. } = event {
            self.0(*epoch);
        }
    }
}

/// Random trees of 8 to 20 nodes with three labels. `edit` gets each one's labels and edges, and
/// gives its target: a class if `has_classes`, and else a number.
pub fn trees(
    count: usize,
    seed: u64,
    has_classes: bool,
    edit: impl Fn(&mut [i64], &[(u32, u32)], &mut ChaCha8Rng) -> f64,
) -> Dataset {
    let (mut builder, mut random) = (DatasetBuilder::new("trees"), ChaCha8Rng::seed_from_u64(seed));
    for _ in 0..count {
        let nodes: u32 = random.random_range(8..=20);
        let edges = Vec::from_iter((1..nodes).map(|node| (random.random_range(0..node), node)));
        let mut labels = Vec::from_iter((0..nodes).map(|_| random.random_range(0..3)));
        let target = [edit(&mut labels, &edges, &mut random)];
        let (class, mut graph) = (target[0].to_string(), GraphArrays::new(nodes as usize, &edges));
        graph.node_labels = &labels;
        if has_classes {
            graph.label = Some(&class);
        } else {
            graph.targets = &target;
        }
        builder.add_arrays(&graph).unwrap();
    }
    builder.finish().unwrap()
}
