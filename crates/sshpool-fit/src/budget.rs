//! Whether a fit can be afforded, decided before its graphs are encoded.

use sshpool_data::{Dataset, Graph, Split, memory};
use sshpool_nn::{Description, Needs};

use crate::{Error, Result, TrainConfig};

/// What the graphs of one fit will cost.
pub struct Budget<'a> {
    method: &'a str,
    config: &'a TrainConfig,
    /// The data set, as read and as encoded.
    held: f64,
    train: Vec<(&'a Graph, Needs)>,
    scored: Vec<(&'a Graph, Needs)>,
}

impl<'a> Budget<'a> {
    pub fn new(
        dataset: &'a Dataset,
        split: &Split,
        description: &'a Description,
        config: &'a TrainConfig,
    ) -> Self {
        let with_needs = |&at: &usize| {
            let graph = &dataset.graphs()[at];
            (graph, Needs::of(description, graph.adjacency()))
        };
        let mut train: Vec<_> = split.train.iter().map(with_needs).collect();
        train.sort_by(|a, b| b.1.training.total_cmp(&a.1.training));
        Self {
            method: &description.method,
            config,
            // Graphs that are only scored are held twice, and prepared graphs hold more.
            held: memory::held_by(dataset) + 1.5 * description.encoder.encoded_bytes(dataset),
            train,
            scored: split.valid.iter().chain(&split.test).map(with_needs).collect(),
        }
    }

    /// The most bytes that the fit will take at once.
    pub fn peak(&self) -> f64 {
        let scoring = self.scored.iter().map(|(_, needs)| needs.predicting);
        self.held + scoring.fold(self.largest_step(), f64::max)
    }

    /// Names the first graph that is too large or too slow. There must be a training graph.
    pub fn check(&self) -> Result<()> {
        const SMALLER: &str = "leave it out, lower model.width or model.layers";
        let (method, (largest, needs)) = (self.method, self.train[0]);
        let name = memory::name_with_size;
        let purpose = || format!("training {method} on {}", name(largest));
        memory::check(self.held + needs.training, purpose, SMALLER)?;
        for (graph, needs) in &self.scored {
            let purpose = || format!("scoring {method} on {}", name(graph));
            memory::check(self.held + needs.predicting, purpose, SMALLER)?;
        }
        let purpose = || format!("training {method} on a batch with {}", name(largest));
        let remedy =
            "lower train.batch_size, or set a lower train.batch_nodes or train.batch_edges";
        memory::check(self.held + self.largest_step(), purpose, remedy)?;

        for (graph, needs) in self.train.iter().chain(&self.scored) {
            if let Some(reason) = needs.too_slow.filter(|_| !self.config.allow_slow) {
                return Err(Error::TooSlow(format!(
                    "{method} refuses {}: {reason}. Choose another model, leave the graph out, or \
                     wait for it with --set train.allow_slow=true",
                    name(graph)
                )));
            }
        }
        Ok(())
    }

    /// The bytes of the largest graphs that the caps let meet, or if that is less, of an ordinary
    /// batch with the two largest in it. Shuffling hardly ever brings more of them together.
    fn largest_step(&self) -> f64 {
        let bytes = || self.train.iter().map(|(_, needs)| needs.training);
        let size = self.config.batch_size.min(self.train.len());
        let ordinary = bytes().sum::<f64>() * size as f64 / self.train.len() as f64;
        let likely = bytes().take(2.min(size)).sum::<f64>() + ordinary;

        let (mut worst, mut nodes, mut edges) = (0.0, 0, 0);
        for (graph, needs) in self.train.iter().take(size) {
            nodes += graph.node_count();
            edges += graph.adjacency().kept_edge_count();
            if worst > 0.0 && self.config.is_past_caps(nodes, edges) {
                break;
            }
            worst += needs.training;
        }
        likely.min(worst)
    }
}
