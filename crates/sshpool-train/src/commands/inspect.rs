//! `inspect`: an audit of a data set.

use std::path::PathBuf;

use anyhow::Result;
use sshpool_data::{Audit, BUILT_IN, Folds};
use sshpool_nn::Method;
use sshpool_study::StudySpec;

use crate::options::ConfigOptions;
use crate::output::{Destination, warn_all};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A name or a path
    #[arg(long, default_value = BUILT_IN)]
    dataset: String,
    #[command(flatten)]
    config: ConfigOptions,
    /// Look for duplicates across these folds, instead of across the split that `train` would use
    #[arg(long, value_name = "FILE")]
    splits: Option<PathBuf>,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(options: &Options, methods: &[Method]) -> Result<()> {
    let settings = options.config.settings(methods)?;
    let dataset = options.config.data.load(&options.dataset, &settings)?;
    let study: StudySpec = settings.on(dataset.name()).study()?;
    let folds = match &options.splits {
        Some(path) => Some(Folds::read(path, &dataset)?),
        // Graphs that cannot be split, such as unlabelled ones, still get the rest of the audit.
        None => Folds::holdout(&dataset, study.fold_seed).ok(),
    };
    let mut audit = Audit::new(&dataset, folds.as_ref());
    let features = settings.for_data(&dataset).features("sshpool")?;
    audit.suggestions.retain(|one| one.key != "features.node_names" || !features.node_names);
    // Those of reading are printed already.
    let further = audit.warnings.iter().filter(|warning| !dataset.warnings().contains(warning));
    warn_all(further.map(|warning| format!("{}: {warning}", dataset.name())));
    options.destination.show(&audit, || Ok(audit.to_string()))
}
