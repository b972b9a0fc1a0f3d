//! Notices classes and targets that a fit has not learned, or could not score.

use std::collections::{BTreeMap, BTreeSet};

use sshpool_data::{Metric, Scores, Target, Task, TaskKind, listed};
use sshpool_nn::Description;

use crate::Job;

/// A warning, from the classes that are decided on for the validation graphs. Test graphs must suggest no setting.
pub fn neglected_classes(job: &Job, classes: &[String], valid: &[usize]) -> Option<String> {
    let label = |&graph: &usize| job.dataset.graphs()[graph].label();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for class in job.split.train.iter().filter_map(label) {
        *counts.entry(class).or_default() += 1;
    }
    let largest = *counts.values().max()?;
    let is_rare = |class: &str| counts.get(class).is_some_and(|count| 2 * count < largest);
    let predicted = BTreeSet::from_iter(valid.iter().map(|&class| &*classes[class]));
    let present = BTreeSet::from_iter(job.split.valid.iter().filter_map(label));
    let neglected = Vec::from_iter(present.difference(&predicted).filter(|class| is_rare(class)));

    let subject = match neglected.len() {
        0 => return None,
        1 => format!("the rare class {} is", listed(neglected)),
        _ => format!("the rare classes {} are", listed(neglected)),
    };
    let remedy = match job.config.train.class_weights {
        true => "not even with train.class_weights",
        false => {
            "so accuracy flatters the model; try --set train.class_weights=true --metric balanced-accuracy, \
             or with two classes --threshold f1"
        }
    };
    Some(format!("{subject} never predicted on the validation graphs, {remedy}"))
}

/// A warning of the targets that never differ among the training graphs.
pub fn unlearned_targets(task: &dyn Task, train: &[Target]) -> Option<String> {
    let names = lacking_variety(task, &task.baseline(train, train))?;
    Some(format!(
        "nothing can be learned of {names}, which the training graphs have one value of, or none"
    ))
}

/// A warning of the targets that predictions are too coarse for.
pub fn rounded_targets(model: &Description) -> Option<String> {
    let names = model.targets.as_ref()?.too_fine();
    (!names.is_empty()).then(|| {
        format!(
            "predictions have about seven digits, too few for the differences in {}; subtract a \
             constant, or use another unit",
            listed(names)
        )
    })
}

/// A warning of the targets that a mean leaves out.
pub fn unscored_targets(task: &dyn Task, scores: &Scores, part: &str) -> Option<String> {
    let names = lacking_variety(task, scores)?;
    let means =
        if task.kind() == TaskKind::Regression { "R²" } else { "AUC and average precision" };
    Some(format!(
        "the {part} graphs have one value or none of {names}, left out of the mean {means}"
    ))
}

fn lacking_variety(task: &dyn Task, scores: &Scores) -> Option<String> {
    let needs_variety = if task.kind() == TaskKind::Regression { Metric::R2 } else { Metric::Auc };
    let lacking = scores.targets.iter().filter(|target| target.value(needs_variety).is_none());
    let names: Vec<_> = lacking.map(|target| &target.name).collect();
    (!names.is_empty()).then(|| listed(names))
}
