//! The part of a model that is no tensor.

use serde::{Deserialize, Serialize};
use sshpool_data::{
    DataConfig, Dataset, FeatureEncoder, Multiclass, NumericTask, Sharpness, Task, Thresholds,
};

use crate::{DataShape, ModelConfig, Seat, Seen};

/// All of a model but its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// The name of the [`crate::Method`].
    pub method: String,
    /// The settings that the model was built with.
    pub model: ModelConfig,
    /// How the training data was read.
    pub data: DataConfig,
    /// The whole config of the run, for the record and for training on.
    pub config: serde_json::Value,
    /// The sizes of the training data.
    pub shape: DataShape,
    /// The features, fitted on the training graphs.
    pub encoder: FeatureEncoder,
    /// The class names, in the order of the probabilities; none if the targets are numbers.
    pub classes: Vec<String>,
    /// The task, if the targets are numbers, with their names and their scales in training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub targets: Option<NumericTask>,
    /// The graphs that it learned from, unless they were not noted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
    /// The models that it combines, unless it is a single one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Seat>,
    /// What calibrates its probabilities.
    #[serde(default, skip_serializing_if = "Sharpness::is_neutral")]
    pub sharpness: Sharpness,
    /// What turns them into decisions.
    #[serde(default, skip_serializing_if = "Thresholds::is_empty")]
    pub thresholds: Thresholds,
    /// It was trained again on all graphs. Those two and its [`crate::Confidence`] are from before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refitted: bool,
}

impl Description {
    /// Describes a model to be trained on the graphs `train` of `dataset`.
    pub fn new(
        method: &str,
        model: ModelConfig,
        encoder: FeatureEncoder,
        dataset: &Dataset,
        train: &[usize],
    ) -> Self {
        let (classes, targets) = (dataset.classes().to_vec(), dataset.numeric_task(train));
        let sizes = train.iter().map(|&graph| dataset.graphs()[graph].node_count()).collect();
        let outputs = classes.len().max(dataset.target_names().len());
        let shape = DataShape::of(&encoder, outputs, sizes);
        let (data, config) = (DataConfig::default(), serde_json::Value::Null);
        Self {
            method: method.into(),
            model,
            data,
            config,
            shape,
            encoder,
            classes,
            targets,
            seen: None,
            members: Vec::new(),
            sharpness: Sharpness::default(),
            thresholds: Thresholds::default(),
            refitted: false,
        }
    }

    /// What the model is to learn.
    pub fn task(&self) -> Box<dyn Task> {
        match self.targets.clone() {
            Some(task) => task.boxed(),
            None => Box::new(Multiclass::new(&self.classes)),
        }
    }
}
