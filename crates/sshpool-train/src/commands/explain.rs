//! `explain`: why a model says what it says of one graph.

use anyhow::{Result, bail};
use sshpool_nn::Method;

use super::predict;
use crate::explain::{explanation, render};

#[derive(Debug, clap::Args)]
#[group(id = "explain")]
pub struct Options {
    #[command(flatten)]
    input: predict::Input,
    /// The graph's id, as `predict` prints it [default: the first graph]
    #[arg(long, value_name = "ID")]
    graph: Option<String>,
    /// The class or target to explain [default: the predicted class, or the likeliest or first target]
    #[arg(long = "for", value_name = "NAME")]
    output: Option<String>,
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let model = options.input.model(methods)?;
    let wanted = options.graph.as_deref();
    let mut first_id = None;
    for chunk in options.input.chunks(&model)? {
        let chunk = chunk?;
        let ids = || chunk.graphs().iter().map(|graph| graph.id());
        first_id = first_id.or(ids().next().map(String::from));
        // An exact id comes first; `predict` may have printed it guarded against spreadsheets.
        let exact = ids().position(|id| wanted.is_none_or(|wanted| id == wanted));
        let guarded = || ids().position(|id| Some(&*sshpool_data::spreadsheet_safe(id)) == wanted);
        if let Some(graph) = exact.or_else(guarded) {
            let explanation = options.input.on_threads(|| {
                explanation(model.classifier(), &chunk, graph, options.output.as_deref())
            })?;
            return options.input.destination.show(&explanation, || render(&explanation));
        }
    }
    bail!(
        "no graph has the id `{}`; the first is `{}`",
        wanted.unwrap_or_default(),
        first_id.unwrap_or_default()
    )
}
