//! Classifies a graph in memory with a model that was trained on the built-in set.
//!
//! `cargo run -p sshpool-examples --bin classify -- MODEL`

use burn::tensor::Device;
use sshpool_nn::Classifier;
use sshpool_nn::data::NewGraph;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a model file")?;
    let classifier = Classifier::load(path, &Device::flex())?;
    // A ring in which no two neighbours have the same colour.
    let edges = (0..30).map(|node| (node, (node + 1) % 30)).collect();
    let node_labels = (0..30).map(|node| vec![["red", "green", "blue"][node % 3].into()]).collect();
    let graph = NewGraph { nodes: 30, edges, node_labels, ..NewGraph::default() };
    let prediction = classifier.predict_one(graph)?;
    println!("{} {:?}", classifier.classes()[prediction.class()], prediction.probabilities);
    Ok(())
}
