//! Graphs that come one line at a time, each of which is passed on before the next is waited for.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};

use super::jsonl;
use super::molecules::{self, LineForm};
use super::numbers::is_blank;
use super::stream::{unreadable, utf8};
use crate::error::{Place, ensure};
use crate::{Dataset, DatasetBuilder, FeatureEncoder, Result, limits};

/// Lines that have arrived together are read together, up to so many.
const MOST_AT_ONCE: usize = 1024;

/// Small data sets, each of the lines that had arrived. The model's encoder accepts every one.
pub(crate) struct Lines<R> {
    input: BufReader<R>,
    /// Never filled: each chunk gets a fresh copy, so no line depends on an earlier one.
    template: DatasetBuilder,
    encoder: FeatureEncoder,
    /// The first line decides it.
    form: Option<Form>,
    lines: usize,
    graphs: usize,
    ready: VecDeque<Result<Dataset>>,
    has_failed: bool,
}

enum Form {
    Json,
    Molecules(LineForm),
}

struct Line {
    number: usize,
    bytes: Vec<u8>,
}

impl<R: Read> Lines<R> {
    pub fn new(
        input: BufReader<R>,
        name: String,
        mut template: DatasetBuilder,
        encoder: FeatureEncoder,
    ) -> Self {
        template.place = Place::file(name);
        Self {
            input,
            template,
            encoder,
            form: None,
            lines: 0,
            graphs: 0,
            ready: VecDeque::new(),
            has_failed: false,
        }
    }

    /// Waits for a line that holds a graph, and takes those after it that are there already.
    fn arrived(&mut self) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        while lines.is_empty() || lines.len() < MOST_AT_ONCE && self.input.buffer().contains(&b'\n')
        {
            let mut bytes = Vec::new();
            self.lines += 1;
            if (&mut self.input)
                .take(limits::LINE.most + 1)
                .read_until(b'\n', &mut bytes)
                .map_err(unreadable)?
                == 0
            {
                break;
            }
            limits::LINE.check(bytes.len())?;
            if self.holds_a_graph(trimmed(&String::from_utf8_lossy(&bytes)))? {
                lines.push(Line { number: self.lines, bytes });
            }
        }
        Ok(lines)
    }

    /// A blank line, a comment and a header do not.
    fn holds_a_graph(&mut self, line: &str) -> Result<bool> {
        let line = Some(line).filter(|line| !line.trim().is_empty());
        let Some(line) = line else { return Ok(false) };
        let form = match &mut self.form {
            Some(form) => form,
            None if line.trim_start().starts_with('{') || !self.encoder.takes_molecules() => {
                self.form.insert(Form::Json)
            }
            None => self.form.insert(Form::Molecules(LineForm::beginning_with(line)?)),
        };
        Ok(match form {
            Form::Json => !is_blank(line),
            Form::Molecules(form) => form.holds_a_molecule(line),
        })
    }

    /// If the lines make no data set together, each half is tried on its own.
    fn take_in(&mut self, lines: &[Line]) {
        let read = match (self.dataset_of(lines), lines) {
            (Err(_), [_, _, ..]) => {
                let (first, second) = lines.split_at(lines.len() / 2);
                self.take_in(first);
                return self.take_in(second);
            }
            (Err(error), [line]) => {
                let mut builder = self.builder_at(line);
                let error = error.at(&builder.place);
                let id = utf8(&line.bytes).ok().and_then(|line| jsonl::id_of(trimmed(line)));
                builder.skip_graph(id, error).and_then(|_| builder.finish())
            }
            (read, _) => read,
        };
        self.graphs += lines.len();
        self.ready.push_back(read);
    }

    fn dataset_of(&self, lines: &[Line]) -> Result<Dataset> {
        let mut builder = self.builder_at(&lines[0]);
        for line in lines {
            builder.place.line = line.number;
            let text = trimmed(utf8(&line.bytes)?);
            // Or all molecules after it would pass for the name of the first.
            ensure!(
                !text.contains('\r'),
                "a carriage return ends no line in a pipe; use line feeds, or give the file's path"
            );
            match &self.form {
                Some(Form::Molecules(form)) => molecules::add_line(form, text, &mut builder)?,
                _ => jsonl::read_line(text.trim(), None, &mut builder)?,
            }
        }
        let dataset = builder.finish()?;
        if dataset.graphs().iter().any(|graph| graph.node_count() > 0) {
            self.encoder.encode(&dataset)?;
        }
        Ok(dataset)
    }

    fn builder_at(&self, line: &Line) -> DatasetBuilder {
        let mut builder = self.template.successor();
        (builder.place.line, builder.earlier) = (line.number, self.graphs);
        builder.is_molecules = matches!(self.form, Some(Form::Molecules(_)));
        builder
    }
}

/// Tabs stay, as they may part cells that are blank.
fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n'])
}

impl<R: Read> Iterator for Lines<R> {
    type Item = Result<Dataset>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() && !self.has_failed {
            match self.arrived() {
                Ok(lines) if lines.is_empty() => {}
                Ok(lines) => self.take_in(&lines),
                Err(error) => self.ready.push_back(Err(
                    error.at(&Place { line: self.lines, ..self.template.place.clone() })
                )),
            }
        }
        let next = self.ready.pop_front().filter(|_| !self.has_failed)?;
        self.has_failed = next.is_err();
        Some(next)
    }
}
