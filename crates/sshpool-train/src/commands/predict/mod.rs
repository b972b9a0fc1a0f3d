//! `predict` and `embed`: a row for each graph, written as the graphs are read.

mod answer;
mod input;
mod rows;
mod score;

use answer::Product;
use anyhow::{Result, ensure};
pub use input::Input;
use rows::{Form, Rows};
use score::ScoresApart;
use sshpool_data::Unseen;
use sshpool_fit::Model;
use sshpool_nn::Method;

use crate::output::{note, warn_all};

#[derive(Debug, clap::Args)]
#[group(id = "predict")]
pub struct Options {
    #[command(flatten)]
    rows: RowOptions,
    /// Add the interval or set that holds the truth this often, such as 0.9, and flag unfamiliar graphs
    #[arg(long, value_name = "LEVEL")]
    confidence: Option<f64>,
}

#[derive(Debug, clap::Args)]
pub struct RowOptions {
    #[command(flatten)]
    input: Input,
    /// Write a JSON object for each graph, on a line of its own
    #[arg(long, conflicts_with = "json")]
    jsonl: bool,
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let model = options.rows.input.model(methods)?;
    if let Some(level) = options.confidence {
        warn_all(model.classifier().doubts_at(level)?);
    }
    write_rows(&options.rows, &model, Product::Predictions { level: options.confidence })
}

pub fn embed(options: &RowOptions, methods: &[Method]) -> Result<()> {
    let model = options.input.model(methods)?;
    let width = model.classifier().embedding_width()?;
    ensure!(width > 0, "{} has no graph vectors", model.classifier().description().method);
    write_rows(options, &model, Product::Vectors { width })
}

fn write_rows(
    RowOptions { input, jsonl }: &RowOptions,
    model: &Model,
    product: Product,
) -> Result<()> {
    let (classifier, task) = (model.classifier(), model.task());
    let description = classifier.description();
    let mut scores = ScoresApart::new(&*task, &description.thresholds, description.seen.is_some());
    let (mut unseen, mut skipped) = (Unseen::default(), 0);
    let form = match (input.destination.json, jsonl) {
        (true, _) => Form::Json,
        (_, true) => Form::JsonLines,
        _ => Form::Csv,
    };
    let chunks = input.chunks(model)?;
    input.destination.write(|out| {
        let mut rows = Rows::new(out, form, product.for_model(description, &*task));
        for chunk in chunks {
            let chunk = chunk?;
            let predictions = input.on_threads(|| match product {
                Product::Predictions { level: Some(level) } => {
                    classifier.predict_with_confidence(&chunk, level)
                }
                _ => classifier.predict(&chunk),
            })?;
            warn_all(&predictions.skipped);
            rows.add(&chunk, &predictions.graphs)?;
            unseen.merge(predictions.unseen);
            skipped += predictions.skipped.len()
                + chunk.graphs().iter().filter(|graph| graph.is_skipped()).count();
            if matches!(product, Product::Predictions { .. }) && !chunk.usable().is_empty() {
                let parts = classifier.seen_in(&chunk)?;
                for (at, target) in chunk.targets_for(&*task).enumerate() {
                    scores.of(parts[at]).add(
                        &chunk.graphs()[at],
                        target,
                        predictions.graphs[at].as_ref(),
                    );
                }
            }
        }
        rows.finish()
    })?;
    warn_all(unseen.warnings());
    warn_all(
        (skipped > 0)
            .then(|| format!("{skipped} of the graphs could not be read; their rows are empty")),
    );
    scores.lines().into_iter().for_each(note);
    Ok(())
}
