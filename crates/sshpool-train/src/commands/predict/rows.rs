//! Answers as CSV or JSON, one chunk of graphs at a time.

use std::io::Write;

use anyhow::Result;
use serde_json::json;
use sshpool_data::{Dataset, Graph, TaskKind, spreadsheet_safe};
use sshpool_nn::Prediction;

use super::answer::{Answer, Field, Product, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Csv,
    /// One object, with a list of rows.
    Json,
    JsonLines,
}

pub struct Rows<'a> {
    out: &'a mut dyn Write,
    form: Form,
    answer: Answer<'a>,
    /// Whether rows repeat their SMILES; known once the first chunk has come.
    has_smiles: Option<bool>,
    has_rows: bool,
}

impl<'a> Rows<'a> {
    pub fn new(out: &'a mut dyn Write, form: Form, answer: Answer<'a>) -> Self {
        Self { out, form, answer, has_smiles: None, has_rows: false }
    }

    /// The rows leave at once, as the other end of a pipe may be waiting for them.
    pub fn add(&mut self, chunk: &Dataset, predictions: &[Option<Prediction>]) -> Result<()> {
        self.begin(chunk.is_molecules())?;
        let all = chunk.graphs().iter().zip(predictions.iter().map(Option::as_ref));
        if self.form == Form::Csv {
            let lines: Vec<_> = all.map(|(graph, found)| self.cells(graph, found)).collect();
            self.write_csv(lines)?;
        } else {
            for (graph, found) in all {
                self.write_object(graph, found)?;
            }
        }
        Ok(self.out.flush()?)
    }

    pub fn finish(mut self) -> Result<()> {
        self.begin(false)?;
        Ok(if self.form == Form::Json { writeln!(self.out, "]}}") } else { Ok(()) }?)
    }

    /// Writes what comes before the first row, once.
    fn begin(&mut self, is_molecules: bool) -> Result<()> {
        if self.has_smiles.is_some() {
            return Ok(());
        }
        let Answer { product, task, fields } = &self.answer;
        let is_vectors = matches!(product, Product::Vectors { .. });
        let has_smiles = *self.has_smiles.insert(is_molecules && !is_vectors);
        match self.form {
            Form::JsonLines => {}
            Form::Json if is_vectors => write!(self.out, r#"{{"embeddings":["#)?,
            Form::Json => {
                let key = if task.kind() == TaskKind::Multiclass { "classes" } else { "targets" };
                let (names, task) = (json!(task.names()), task.kind());
                write!(self.out, r#"{{"{key}":{names},"task":"{task}","predictions":["#)?;
            }
            Form::Csv => {
                let mut names = vec!["graph".to_owned()];
                names.extend(has_smiles.then(|| "smiles".into()));
                names.extend(fields.iter().flat_map(|field| field.columns.clone()));
                self.write_csv(vec![names])?;
            }
        }
        Ok(())
    }

    fn cells(&self, graph: &Graph, found: Option<&Prediction>) -> Vec<String> {
        let smiles = (self.has_smiles == Some(true)).then(|| graph.smiles().unwrap_or_default());
        let mut cells = Vec::from_iter(
            [graph.id()].into_iter().chain(smiles).map(|text| spreadsheet_safe(text).into_owned()),
        );
        for Field { columns, values, .. } in &self.answer.fields {
            match found {
                Some(found) => cells.extend(values(found).iter().map(Value::cell)),
                None => cells.resize(cells.len() + columns.len(), String::new()),
            }
        }
        cells
    }

    fn write_csv(&mut self, lines: Vec<Vec<String>>) -> Result<()> {
        let mut text = csv::Writer::from_writer(Vec::new());
        lines.iter().try_for_each(|line| text.write_record(line))?;
        Ok(self.out.write_all(&text.into_inner()?)?)
    }

    fn write_object(&mut self, graph: &Graph, found: Option<&Prediction>) -> Result<()> {
        let mut members = vec![format!(r#""graph":{}"#, json!(graph.id()))];
        let smiles = graph.smiles().filter(|_| self.has_smiles == Some(true));
        members.extend(smiles.map(|smiles| format!(r#""smiles":{}"#, json!(smiles))));
        for Field { key, is_list, values, .. } in &self.answer.fields {
            let values = found.map(values);
            let value = match is_list {
                true => serde_json::to_string(&values)?,
                false => serde_json::to_string(&values.as_ref().and_then(|values| values.first()))?,
            };
            members.push(format!(r#""{key}":{value}"#));
        }
        let (before, after) = match (self.form, std::mem::replace(&mut self.has_rows, true)) {
            (Form::JsonLines, _) => ("", "\n"),
            (_, has_rows) => (if has_rows { "," } else { "" }, ""),
        };
        Ok(write!(self.out, "{before}{{{}}}{after}", members.join(","))?)
    }
}
