use std::ops::Range;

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
