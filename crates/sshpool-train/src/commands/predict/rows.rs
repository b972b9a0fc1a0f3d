//! Predictions or vectors as CSV or JSON, one graph at a time.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use sshpool_data::{Graph, Task, TaskKind, spreadsheet_safe};
use sshpool_nn::Prediction;

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Predictions,
    Vectors,
}

pub struct Rows<'a> {
    out: &'a mut dyn Write,
    product: Product,
    task: &'a dyn Task,
    json: bool,
    /// To be set before the first row.
    pub repeats_smiles: bool,
    has_rows: bool,
    /// The numbers in a row, once the header is written.
    width: Option<usize>,
    /// Graphs without nodes that came before any vector showed the width.
    waiting: Vec<Graph>,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    graph: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    smiles: Option<&'a str>,
    #[serde(flatten)]
    result: JsonResult<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum JsonResult<'a> {
    Class { prediction: Option<&'a str>, probabilities: Option<&'a [f32]> },
    Labels { probabilities: Option<&'a [f32]> },
    Number { prediction: Option<f32> },
    Numbers { prediction: Option<&'a [f32]> },
    Vector { embedding: Option<&'a [f32]> },
}

impl<'a> Rows<'a> {
    pub fn new(out: &'a mut dyn Write, product: Product, task: &'a dyn Task, json: bool) -> Self {
        let (repeats_smiles, has_rows) = (false, false);
        Self {
            out,
            product,
            task,
            json,
            repeats_smiles,
            has_rows,
            width: None,
            waiting: Vec::new(),
        }
    }

    pub fn add(&mut self, graph: &Graph, found: Option<&Prediction>) -> Result<()> {
        match (self.width, self.product, found) {
            (Some(_), ..) => {}
            (None, Product::Predictions, _) => self.begin(self.task.outputs())?,
            (None, Product::Vectors, Some(found)) => self.begin(found.embedding.len())?,
            (None, Product::Vectors, None) => {
                self.waiting.push(graph.clone());
                return Ok(());
            }
        }
        self.write(graph, found)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.width.is_none() {
            self.begin(if self.product == Product::Predictions { self.task.outputs() } else { 0 })?;
        }
        Ok(if self.json { writeln!(self.out, "]}}") } else { Ok(()) }?)
    }

    fn has_classes(&self) -> bool {
        self.product == Product::Predictions && self.task.kind() == TaskKind::Multiclass
    }

    fn has_smiles(&self) -> bool {
        self.repeats_smiles && self.product == Product::Predictions
    }

    fn begin(&mut self, width: usize) -> Result<()> {
        match (self.json, self.product) {
            (true, Product::Predictions) => {
                let key = if self.has_classes() { "classes" } else { "targets" };
                let (names, task) = (json!(self.task.names()), self.task.kind());
                write!(self.out, r#"{{"{key}":{names},"task":"{task}","predictions":["#)?
            }
            (true, Product::Vectors) => write!(self.out, r#"{{"embeddings":["#)?,
            (false, _) => {
                let mut names = vec!["graph".to_owned()];
                names.extend(self.has_smiles().then(|| "smiles".into()));
                names.extend(self.has_classes().then(|| "prediction".into()));
                match self.product {
                    Product::Predictions => names.extend(self.task.columns()),
                    Product::Vectors => names.extend((0..width).map(|at| format!("e_{at}"))),
                }
                self.write_cells(names.into_iter())?;
            }
        }
        self.width = Some(width);
        std::mem::take(&mut self.waiting).iter().try_for_each(|graph| self.write(graph, None))
    }

    fn write(&mut self, graph: &Graph, found: Option<&Prediction>) -> Result<()> {
        let numbers = found.map(|found| match self.product {
            Product::Predictions => found.values(),
            Product::Vectors => &found.embedding,
        });
        let class =
            found.filter(|_| self.has_classes()).map(|found| &*self.task.names()[found.class()]);
        if self.json {
            let result = match (self.product, self.task.kind()) {
                (Product::Vectors, _) => JsonResult::Vector { embedding: numbers },
                (_, TaskKind::Multiclass) => {
                    JsonResult::Class { prediction: class, probabilities: numbers }
                }
                (_, TaskKind::Multilabel) => JsonResult::Labels { probabilities: numbers },
                _ if self.task.outputs() == 1 => {
                    JsonResult::Number { prediction: numbers.map(|only| only[0]) }
                }
                _ => JsonResult::Numbers { prediction: numbers },
            };
            let row = JsonRow {
                graph: graph.id(),
                smiles: graph.smiles().filter(|_| self.has_smiles()),
                result,
            };
            let comma = if std::mem::replace(&mut self.has_rows, true) { "," } else { "" };
            return Ok(write!(self.out, "{comma}{}", serde_json::to_string(&row)?)?);
        }
        let mut texts = vec![graph.id()];
        texts.extend(self.has_smiles().then(|| graph.smiles().unwrap_or_default()));
        texts.extend(self.has_classes().then(|| class.unwrap_or_default()));
        let texts = texts.into_iter().map(|text| spreadsheet_safe(text).into_owned());
        let number = |at: usize| numbers.map(|numbers| numbers[at].to_string()).unwrap_or_default();
        self.write_cells(texts.chain((0..self.width.unwrap_or(0)).map(number)))
    }

    fn write_cells(&mut self, cells: impl Iterator<Item = String>) -> Result<()> {
        let mut line = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
        line.write_record(cells)?;
        Ok(self.out.write_all(&line.into_inner()?)?)
    }
}
