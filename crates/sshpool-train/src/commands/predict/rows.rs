//! Predictions or vectors as CSV or JSON, one graph at a time.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use sshpool_data::spreadsheet_safe;
use sshpool_nn::Prediction;

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Classes,
    Vectors,
}

pub struct Rows<'a> {
    out: &'a mut dyn Write,
    product: Product,
    classes: &'a [String],
    json: bool,
    has_rows: bool,
    /// The numbers in a row, once the header is written.
    width: Option<usize>,
    /// Graphs without nodes that came before any vector showed the width.
    waiting: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum JsonRow<'a> {
    Class { graph: &'a str, prediction: Option<&'a str>, probabilities: Option<&'a [f32]> },
    Vector { graph: &'a str, embedding: Option<&'a [f32]> },
}

impl<'a> Rows<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        product: Product,
        classes: &'a [String],
        json: bool,
    ) -> Self {
        Self { out, product, classes, json, has_rows: false, width: None, waiting: Vec::new() }
    }

    pub fn add(&mut self, graph: &str, found: Option<&Prediction>) -> Result<()> {
        let (class, numbers) = match self.product {
            Product::Classes => {
                (found.map(|p| &self.classes[p.class()][..]), found.map(|p| &p.probabilities[..]))
            }
            Product::Vectors => (None, found.map(|p| &p.embedding[..])),
        };
        match (self.width, numbers) {
            (None, None) => self.waiting.push(graph.into()),
            (None, Some(numbers)) => {
                self.begin(numbers.len())?;
                self.write(graph, class, Some(numbers))?;
            }
            (Some(_), _) => self.write(graph, class, numbers)?,
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.width.is_none() {
            self.begin(if self.product == Product::Classes { self.classes.len() } else { 0 })?;
        }
        Ok(if self.json { writeln!(self.out, "]}}") } else { Ok(()) }?)
    }

    fn begin(&mut self, width: usize) -> Result<()> {
        match (self.json, self.product) {
            (true, Product::Classes) => write!(
                self.out,
                r#"{{"classes":{},"predictions":["#,
                serde_json::json!(self.classes)
            )?,
            (true, Product::Vectors) => write!(self.out, r#"{{"embeddings":["#)?,
            (false, Product::Classes) => {
                let shares = self.classes.iter().map(|class| format!("p_{class}"));
                self.write_cells(["graph".into(), "prediction".into()].into_iter().chain(shares))?;
            }
            (false, Product::Vectors) => {
                self.write_cells(
                    ["graph".into()].into_iter().chain((0..width).map(|at| format!("e_{at}"))),
                )?;
            }
        }
        self.width = Some(width);
        std::mem::take(&mut self.waiting).iter().try_for_each(|graph| self.write(graph, None, None))
    }

    fn write(&mut self, graph: &str, class: Option<&str>, numbers: Option<&[f32]>) -> Result<()> {
        if self.json {
            let row = match self.product {
                Product::Classes => {
                    JsonRow::Class { graph, prediction: class, probabilities: numbers }
                }
                Product::Vectors => JsonRow::Vector { graph, embedding: numbers },
            };
            let comma = if std::mem::replace(&mut self.has_rows, true) { "," } else { "" };
            return Ok(write!(self.out, "{comma}{}", serde_json::to_string(&row)?)?);
        }
        let class = (self.product == Product::Classes).then(|| class.unwrap_or_default());
        let texts =
            [graph].into_iter().chain(class).map(|text| spreadsheet_safe(text).into_owned());
        let number = |at: usize| numbers.map(|numbers| numbers[at].to_string()).unwrap_or_default();
        self.write_cells(texts.chain((0..self.width.unwrap_or(0)).map(number)))
    }

    fn write_cells(&mut self, cells: impl Iterator<Item = String>) -> Result<()> {
        let mut line = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
        line.write_record(cells)?;
        Ok(self.out.write_all(&line.into_inner()?)?)
    }
}
