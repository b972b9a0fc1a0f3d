//! What a model keeps in order to say how far a prediction can be trusted.

use serde::{Deserialize, Serialize};
use sshpool_data::{Conformal, EncodedGraph, Layout, Task};
use sshpool_forest::Familiar;

use crate::tensors::{bytes_in, named_bytes};
use crate::{Elements, Error, Likeness, Result, Tensors};

const ERRORS: &str = "errors";
const SKETCHES: &str = "sketches";
const INDEX: &str = "index";

/// A model's errors on its validation graphs, and sketches of its training graphs.
#[derive(Clone, Debug)]
pub struct Confidence {
    conformal: Conformal,
    familiar: Familiar,
    /// One for each sketch.
    examples: Vec<Example>,
}

/// What a model remembers of a training graph, to name it by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// Its id.
    pub graph: String,
    /// Its SMILES, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub smiles: Option<String>,
    /// Its class, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Or else its numbers, where they are measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Option<f64>>,
}

#[derive(Serialize, Deserialize)]
struct Index {
    /// The length of each list of errors.
    lengths: Vec<usize>,
    examples: Vec<Example>,
}

impl Confidence {
    /// Sketches the training graphs, of which there must be some. `example` names the one at a position.
    pub fn new(
        task: &dyn Task,
        train: &[EncodedGraph],
        layout: &Layout,
        example: impl Fn(usize) -> Example,
    ) -> Self {
        let familiar = Familiar::fit(train, layout);
        let examples = (0..train.len()).step_by(familiar.step()).map(example).collect();
        Self { conformal: Conformal::fit(task, &[], &[]), familiar, examples }
    }

    /// The same with these errors. Without any, its regions rule nothing out.
    pub fn with_errors(self, conformal: Conformal) -> Self {
        Self { conformal, ..self }
    }

    /// The errors behind its regions.
    pub fn conformal(&self) -> &Conformal {
        &self.conformal
    }

    /// How a graph with nodes compares with the training graphs, of which it lists the `count` nearest.
    pub fn compare(&self, graph: &EncodedGraph, layout: &Layout, count: usize) -> Likeness {
        self.familiar.compare(graph, layout, count)
    }

    pub(crate) fn nearest(&self, likeness: &Likeness) -> Vec<(Example, f32)> {
        let named = |&(at, similarity): &(usize, f32)| {
            Some((self.examples.get(at / self.familiar.step())?.clone(), similarity))
        };
        likeness.nearest.iter().filter_map(named).collect()
    }

    pub(crate) fn to_tensors(&self) -> Tensors {
        let errors = self.conformal.errors();
        let index = Index {
            lengths: errors.iter().map(Vec::len).collect(),
            examples: self.examples.clone(),
        };
        let mut tensors =
            named_bytes(INDEX, serde_json::to_vec(&index).expect("texts and numbers serialise"));
        tensors.extend(named_bytes(SKETCHES, self.familiar.to_bytes()));
        tensors.insert(
            ERRORS.into(),
            (vec![index.lengths.iter().sum()], Elements::Floats(errors.concat())),
        );
        tensors
    }

    pub(crate) fn from_tensors(tensors: &Tensors, task: &dyn Task) -> Result<Self> {
        let damaged =
            || Error::Invalid("its record of errors and training graphs is damaged".into());
        let Index { lengths, examples } =
            serde_json::from_slice(bytes_in(tensors, INDEX)?).map_err(|_| damaged())?;
        let Some((_, Elements::Floats(all))) = tensors.get(ERRORS) else { return Err(damaged()) };
        let mut rest = &all[..];
        let errors: Option<Vec<_>> =
            lengths.iter().map(|&length| Some(rest.split_off(..length)?.to_vec())).collect();
        let conformal =
            errors.and_then(|errors| Conformal::from_errors(task, errors)).ok_or_else(damaged)?;
        Ok(Self {
            conformal,
            familiar: Familiar::from_bytes(bytes_in(tensors, SKETCHES)?)?,
            examples,
        })
    }
}
