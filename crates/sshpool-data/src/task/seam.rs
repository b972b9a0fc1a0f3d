//! The questions that splitting, training and scoring ask of any task.

use std::fmt::Debug;

use crate::{Graph, Result, Scores, TaskKind};

/// The right answer for one graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// The position of its class.
    Class(usize),
    /// A number for each target; NaN where it is not measured.
    Values(Vec<f64>),
}

impl Target {
    /// What the output at this position should be. A class is 1 for its own, and 0 for the others.
    pub fn value_of(&self, output: usize) -> f64 {
        match self {
            Self::Class(class) => f64::from(*class == output),
            Self::Values(values) => values[output],
        }
    }
}

/// How a network's outputs x are compared with the rows of [`Task::loss_row`].
///
/// For all but the first, a row holds a value t for each output, and then a weight w for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// −Σ row · ln softmax(x)
    CrossEntropy,
    /// −Σ w (t ln σ(x) + (1 − t) ln σ(−x))
    BinaryCrossEntropy,
    /// Σ w (x − t)²
    Squared,
    /// Σ w |x − t|
    Absolute,
    /// Σ w (x − t)² / 2 up to a distance of 1, and w (|x − t| − ½) beyond.
    Huber,
}

/// Leads from targets to a loss, to predictions and to scores, and says how to stratify.
///
/// A network gives [`Task::outputs`] raw numbers for each graph, and a prediction has as many.
/// Methods may panic on a target that another task made, or on a row of another length.
///
/// ```
/// use sshpool_data::{Multiclass, Target, Task};
///
/// let task = Multiclass::new(&["inactive".into(), "active".into()]);
/// let prediction = task.decode(&[0.0, 2.0]);
/// assert_eq!(task.scores(&[Target::Class(1)], &[prediction]).accuracy, 1.0);
/// ```
pub trait Task: Debug + Send + Sync {
    /// Which task it is.
    fn kind(&self) -> TaskKind;

    /// The class or target that each output stands for.
    fn names(&self) -> &[String];

    /// How many numbers a model gives for each graph.
    fn outputs(&self) -> usize {
        self.names().len()
    }

    /// What a table of predictions calls the column of each output.
    fn columns(&self) -> Vec<String> {
        self.names().iter().map(|name| format!("p_{name}")).collect()
    }

    /// A graph's target; `None` if it has none, and an error if this task cannot express it.
    fn target(&self, graph: &Graph) -> Result<Option<Target>>;

    /// The number of strata: kinds of graph that every part of a split should have its share of.
    fn strata(&self) -> usize;

    /// The stratum of a target, below [`Task::strata`].
    fn stratum(&self, target: &Target) -> usize;

    /// The loss that a network minimises.
    fn loss(&self) -> Loss;

    /// What the loss compares a graph's outputs with. `weight` scales that graph's loss, and
    /// `smoothing`, from 0 to 1, makes the target less certain.
    fn loss_row(&self, target: &Target, weight: f32, smoothing: f32) -> Vec<f32>;

    /// A target's [`Target::value_of`] each output, in units that make the outputs comparable.
    fn in_units(&self, target: &Target) -> Vec<f64> {
        (0..self.outputs()).map(|output| target.value_of(output)).collect()
    }

    /// Turns a network's raw outputs for one graph into its prediction.
    fn decode(&self, outputs: &[f32]) -> Vec<f32>;

    /// Whether raw outputs hit the target. The share of hits is the training accuracy.
    fn is_hit(&self, target: &Target, outputs: &[f32]) -> bool;

    /// Scores a prediction for each target.
    fn scores(&self, targets: &[Target], predictions: &[Vec<f32>]) -> Scores;

    /// The prediction that knows nothing of a graph: the mean or the shares of `train`.
    fn guess(&self, train: &[Target]) -> Vec<f32>;

    /// The scores on `targets` of always giving the [`Task::guess`] of `train`.
    fn baseline(&self, train: &[Target], targets: &[Target]) -> Scores {
        self.scores(targets, &vec![self.guess(train); targets.len()])
    }

    /// For each stratum, the weight that makes it count as much as any other among `targets`.
    fn balancing_weights(&self, targets: &[Target]) -> Vec<f32> {
        let mut counts = vec![0; self.strata()];
        for target in targets {
            counts[self.stratum(target)] += 1;
        }
        let present = counts.iter().filter(|&&count| count > 0).count();
        counts.iter().map(|&count| targets.len() as f32 / (present * count.max(1)) as f32).collect()
    }
}
