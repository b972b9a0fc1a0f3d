//! A fitted model: its file, its predictions and its reasons.

use std::path::PathBuf;

use anyhow::{Result, bail};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;
use sshpool_fit::data::{Catalog, Unseen};
use sshpool_fit::{Dataset, Observer, Prediction, Region, cores, with_threads};

use crate::source::Source;
use crate::worker;

#[pyclass(frozen, module = "sshpool._native")]
pub struct Model(pub sshpool_fit::Model);

#[derive(FromPyObject)]
pub struct Question {
    source: Source,
    threads: Option<usize>,
    skip_bad: bool,
    level: Option<f64>,
    wants_vectors: bool,
    wants_truth: bool,
}

/// A row for each graph in each list that was asked for. That of a graph without a prediction is NaN.
#[derive(Default)]
struct Answers {
    values: Vec<f32>,
    /// The class, or each target's 0 or 1.
    decisions: Vec<f32>,
    spread: Vec<f32>,
    vectors: Vec<f32>,
    /// Whether each class is in the set; or two numbers for each target.
    regions: Vec<f32>,
    unfamiliar: Vec<f32>,
    truth: Vec<f32>,
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, backend: String) -> PyResult<Self> {
        worker::run(py, None, move |_| Ok(Self(sshpool_fit::Model::load_on(path, &backend)?)))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        let bytes = bytes.to_vec();
        worker::run(py, None, move |_| Ok(Self(sshpool_fit::Model::from_bytes(&bytes)?)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let model = self.0.clone();
        worker::run(py, None, move |_| Ok(model.save(path)?))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let model = self.0.clone();
        worker::run(py, None, move |_| Ok(model.to_bytes()?))
    }

    /// What Python must know of it, as JSON.
    fn describe(&self) -> String {
        let (own, task) = (self.0.classifier().description(), self.0.task());
        let facts = json!({
            "model": own.method, "task": task.kind(), "names": task.names(), "config": own.config,
            "takes_molecules": own.encoder.takes_molecules(), "has_edge_columns": own.encoder.edge_width() > 0,
        });
        facts.to_string()
    }

    fn predict<'py>(
        &self,
        question: Question,
        listener: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, model) = (listener.py(), self.0.clone());
        let answers = worker::run(py, Some(listener), move |line| {
            with_threads(question.threads.unwrap_or_else(cores), || answer(&model, question, &line))
        })?;
        let Answers { values, decisions, spread, vectors, regions, unfamiliar, truth } = answers;
        let arrays = PyDict::new(py);
        let names = ["values", "decisions", "spread", "vectors", "regions", "unfamiliar", "truth"];
        for (name, numbers) in
            names.into_iter().zip([values, decisions, spread, vectors, regions, unfamiliar, truth])
        {
            arrays.set_item(name, numbers.into_pyarray(py))?;
        }
        Ok(arrays)
    }

    /// What `explain --json` prints, and the page unless the graph is too large to draw.
    fn explain(
        &self,
        py: Python<'_>,
        source: Source,
        index: usize,
        output: Option<String>,
    ) -> PyResult<(String, Option<String>)> {
        let model = self.0.clone();
        worker::run(py, None, move |_| {
            let mut before = 0;
            for chunk in read(&model, source, false)? {
                let chunk = chunk?;
                if index < before + chunk.graphs().len() {
                    let found = sshpool_train::explanation(
                        model.classifier(),
                        &chunk,
                        index - before,
                        output.as_deref(),
                    )?;
                    return Ok((
                        serde_json::to_string(&found)?,
                        sshpool_train::render(&found).ok(),
                    ));
                }
                before += chunk.graphs().len();
            }
            bail!("the index is {index}, but the {before} graphs count from 0")
        })
    }
}

type Chunks = Box<dyn Iterator<Item = sshpool_fit::Result<Dataset>>>;

fn read(model: &sshpool_fit::Model, source: Source, skip_bad: bool) -> Result<Chunks> {
    Ok(match source {
        Source::Path(path) => model.read(&Catalog::from_environment(), &path, &[], skip_bad)?,
        Source::Memory(graphs) => {
            Box::new([Ok(graphs.build(model.builder(skip_bad))?)].into_iter())
        }
    })
}

fn answer(model: &sshpool_fit::Model, question: Question, line: &worker::Line) -> Result<Answers> {
    let Question { source, skip_bad, level, wants_vectors, wants_truth, .. } = question;
    let (classifier, task) = (model.classifier(), model.task());
    let vector_width = if wants_vectors { classifier.embedding_width()? } else { 0 };
    if let Some(level) = level {
        line.warn_all(&classifier.doubts_at(level)?);
    }
    let (mut answers, mut unseen) = (Answers::default(), Unseen::default());
    for chunk in read(model, source, skip_bad)?.take_while(|_| !line.should_stop()) {
        let chunk = chunk?;
        let predictions = match level {
            Some(level) => model.predict_with_confidence(&chunk, level)?,
            None => model.predict(&chunk)?,
        };
        line.warn_all(&[chunk.warnings(), &predictions.skipped].concat());
        unseen.merge(predictions.unseen);
        for (graph, found) in chunk.graphs().iter().zip(&predictions.graphs) {
            if found.is_none() && !skip_bad {
                bail!("graph {} has no nodes; with skip_bad=True it gets NaN", graph.id());
            }
            answers.add(model, found.as_ref(), [task.outputs(), vector_width]);
        }
        for target in chunk.targets_for(&*task).filter(|_| wants_truth) {
            let target = target?;
            let value =
                |output| target.as_ref().map_or(f32::NAN, |target| target.value_of(output) as f32);
            answers.truth.extend((0..task.outputs()).map(value));
        }
    }
    line.warn_all(&unseen.warnings());
    Ok(answers)
}

impl Answers {
    fn add(
        &mut self,
        model: &sshpool_fit::Model,
        found: Option<&Prediction>,
        [outputs, vector_width]: [usize; 2],
    ) {
        let has_classes = !model.classes().is_empty();
        let put = |list: &mut Vec<f32>, width: usize, row: &dyn Fn(&Prediction) -> Vec<f32>| {
            let end = list.len() + width;
            list.extend(found.map(row).unwrap_or_default());
            list.resize(end, f32::NAN);
        };
        let thresholds = &model.classifier().description().thresholds;
        put(&mut self.values, outputs, &|found| found.values().to_vec());
        put(&mut self.spread, outputs, &Prediction::spread);
        put(&mut self.vectors, vector_width, &|found| found.embedding.clone());
        put(&mut self.unfamiliar, 1, &|found| Vec::from_iter(found.unfamiliar.map(f32::from)));
        if has_classes {
            put(&mut self.decisions, 1, &|found| vec![found.class() as f32]);
        } else {
            put(&mut self.decisions, outputs, &|found| {
                (0..outputs).map(|at| thresholds.is_one(at, found.values()).into()).collect()
            });
        }
        put(&mut self.regions, if has_classes { outputs } else { 2 * outputs }, &|found| {
            match &found.region {
                Some(Region::Classes(set)) => {
                    (0..outputs).map(|class| set.contains(&class).into()).collect()
                }
                Some(Region::Labels(may_be)) => {
                    may_be.iter().flatten().map(|&may_be| may_be.into()).collect()
                }
                Some(Region::Intervals(ends)) => ends.concat(),
                None => Vec::new(),
            }
        });
    }
}
