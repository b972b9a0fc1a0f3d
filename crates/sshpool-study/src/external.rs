//! Another tool's predictions on a study's folds.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use csv::StringRecord;
use encoding_rs_io::DecodeReaderBytes;
use sshpool_data::summary::distinct;
use sshpool_data::{Split, TaskKind, bare_label, same_label, spreadsheet_plain};

use crate::predictions::COLUMNS;
use crate::record::{DataRecord, FitHead, MetricValues, ModelRecord};
use crate::results::{Cell, Data, Outer, Results, Source};
use crate::{Error, Metric, Result, Scores};

/// How far from 1 rounding may take the sum of a row's probabilities.
const SUM_TOLERANCE: f32 = 0.05;

type Parsed<T> = std::result::Result<T, String>;

/// Adds the file's models to the results.
pub(crate) fn add(study: &mut Results, path: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| DecodeReaderBytes::new(file).read_to_end(&mut bytes))
        .map_err(|error| Error::file(path, error))?;
    let cells = read(study, &bytes).map_err(|cause| Error::file(path, cause))?;
    for name in distinct(cells.iter().map(|cell| &cell.model.name)) {
        if !study.models.contains(name) {
            study.models.push(name.clone());
        }
    }
    for cell in cells {
        let (dataset, model) = (&cell.data.record.name, &cell.model.name);
        if study.cell(dataset, model).is_some() {
            return Err(Error::file(
                path,
                format!("an earlier file already gave {model} on {dataset}"),
            ));
        }
        study.cells.push(cell);
    }
    study.arrange();
    Ok(())
}

/// A predicted class if the task has any, and the numbers if the row has them.
type Guess = (Option<usize>, Option<Vec<f32>>);

/// A model's guesses on a data set: by place in `Data::folds`, then by graph.
type Guesses = BTreeMap<usize, HashMap<usize, Guess>>;

fn read(study: &Results, bytes: &[u8]) -> Parsed<Vec<Cell>> {
    let text = std::str::from_utf8(bytes).map_err(|_| "is not UTF-8 text; save it as CSV UTF-8")?;
    let header = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter = [b'\t', b';', b',']
        .into_iter()
        .max_by_key(|&mark| header.matches(char::from(mark)).count());
    let mut table = csv::ReaderBuilder::new()
        .delimiter(delimiter.unwrap_or(b','))
        .trim(csv::Trim::All)
        .flexible(true)
        .from_reader(bytes);
    let header = Header::new(table.headers().map_err(|error| error.to_string())?)?;
    let lookups: Vec<_> = study
        .datasets
        .iter()
        .map(|data| Lookup::new(data, &header, delimiter == Some(b';')))
        .collect();

    let mut models: Vec<String> = Vec::new();
    let mut guesses: BTreeMap<(usize, usize), Guesses> = BTreeMap::new();
    let mut add_row = |row: &StringRecord| -> Parsed<()> {
        if row.iter().skip(header.names.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("has {} cells, and the header {}", row.len(), header.names.len()));
        }
        let [dataset, model, repeat, fold, graph, prediction] =
            header.columns.map(|column| spreadsheet_plain(row.get(column).unwrap_or_default()));
        let Some(set) = lookups.iter().position(|lookup| lookup.data.record.name == dataset) else {
            let names: Vec<_> =
                lookups.iter().map(|lookup| lookup.data.record.name.as_str()).collect();
            return Err(format!(
                "the study has no data set `{dataset}`, only {}",
                names.join(", ")
            ));
        };
        if model.is_empty() {
            return Err("the model has no name".into());
        }
        let lookup = &lookups[set];
        let (place, position) = lookup.locate(&repeat, &fold, &graph)?;
        let guess = match lookup.data.record.task {
            TaskKind::Multiclass => (Some(lookup.class(&prediction)?), lookup.probabilities(row)?),
            _ => (None, Some(lookup.numbers(row)?)),
        };
        let index = models.iter().position(|name| *name == model).unwrap_or_else(|| {
            models.push(model.to_string());
            models.len() - 1
        });
        match guesses
            .entry((index, set))
            .or_default()
            .entry(place)
            .or_default()
            .insert(position, guess)
        {
            Some(_) => Err(format!("{model} predicts graph `{graph}` twice in this fold")),
            None => Ok(()),
        }
    };
    for row in table.records() {
        let row = row.map_err(|error| error.to_string())?;
        if row.iter().any(|cell| !cell.is_empty()) {
            let line = row.position().map_or(0, |position| position.line());
            add_row(&row).map_err(|cause| format!("line {line}: {cause}"))?;
        }
    }
    if guesses.is_empty() {
        return Err("holds no predictions".into());
    }
    let to_cell = |((model, set), guesses): ((usize, usize), Guesses)| {
        let name = &models[model];
        let taken = study.cells.iter().any(|cell| cell.model.name == *name && !cell.is_external());
        cell(
            &study.datasets[set],
            if taken { format!("{name} (external)") } else { name.clone() },
            guesses,
        )
    };
    guesses.into_iter().map(to_cell).collect()
}

struct Header {
    names: Vec<String>,
    /// Where each of [`COLUMNS`] is.
    columns: [usize; 6],
    /// Where each class's probability is.
    classes: HashMap<String, usize>,
}

impl Header {
    fn new(names: &StringRecord) -> Parsed<Self> {
        let mut columns = [0; 6];
        for (column, wanted) in columns.iter_mut().zip(COLUMNS) {
            let mut found =
                (0..names.len()).filter(|&place| names[place].eq_ignore_ascii_case(wanted));
            *column = found.next().filter(|_| found.next().is_none()).ok_or_else(|| {
                format!(
                    "line 1 must name the column `{wanted}` once; the header is {},p_CLASS...",
                    COLUMNS.join(",")
                )
            })?;
        }
        let mut classes = HashMap::new();
        for (place, name) in names.iter().enumerate() {
            if let Some(class) =
                name.strip_prefix(['p', 'P']).and_then(|rest| rest.strip_prefix(['_', ' ']))
                && classes.insert(class.trim().to_owned(), place).is_some()
            {
                return Err(format!("line 1 has two columns for the class `{class}`"));
            }
        }
        Ok(Self { names: names.iter().map(String::from).collect(), columns, classes })
    }

    /// Spelling and letter case matter only where they tell two classes apart.
    fn column_of(&self, class: &str, all: &[String]) -> Option<usize> {
        let is_alike = |name: &String| {
            let is_own = class_named(name, all).map(|found| all[found] == class);
            is_own.unwrap_or_else(|| name.eq_ignore_ascii_case(class))
        };
        let alike = self.classes.iter().filter(|(name, _)| is_alike(name));
        self.classes.get(class).or_else(|| alike.map(|(_, column)| column).min()).copied()
    }
}

/// The class as it is spelled, or else as pandas or a spreadsheet may have rewritten it.
fn class_named(text: &str, classes: &[String]) -> Option<usize> {
    let spellings = [text.trim().to_owned(), bare_label(text), same_label(text)];
    spellings.iter().find_map(|label| classes.iter().position(|class| class == label))
}

/// Finds a row's names in one data set.
struct Lookup<'a> {
    data: &'a Data,
    graphs: HashMap<&'a str, usize>,
    /// The name of each number of a prediction.
    names: Vec<String>,
    /// The column of each, if it has one.
    columns: Vec<Option<usize>>,
    has_decimal_commas: bool,
}

impl<'a> Lookup<'a> {
    fn new(data: &'a Data, header: &Header, has_decimal_commas: bool) -> Self {
        let DataRecord { ids, classes, task, .. } = &data.record;
        let graphs = ids.iter().enumerate().map(|(graph, id)| (id.trim(), graph)).collect();
        let names = data.record.columns();
        let named =
            |name: &String| header.names.iter().position(|own| own.eq_ignore_ascii_case(name));
        let columns = match task {
            TaskKind::Multiclass => {
                classes.iter().map(|one| header.column_of(one, classes)).collect()
            }
            _ => names.iter().map(named).collect(),
        };
        Self { data, graphs, names, columns, has_decimal_commas }
    }

    /// The fold's place in `Data::folds`, and the graph's in the data set.
    fn locate(&self, repeat: &str, fold: &str, id: &str) -> Parsed<(usize, usize)> {
        let name = &self.data.record.name;
        let wanted = same_label(repeat).parse().ok().zip(same_label(fold).parse().ok());
        let place = wanted
            .and_then(|wanted| {
                self.data.folds.binary_search_by_key(&wanted, |fold| (fold.repeat, fold.index)).ok()
            })
            .ok_or_else(|| {
                format!(
                    "the study has no repeat `{repeat}`, fold `{fold}` of {name}; both count from 0"
                )
            })?;
        // pandas writes the id 3 as 3.0.
        let graph = self.graphs.get(id).or_else(|| self.graphs.get(id.strip_suffix(".0")?));
        let graph = graph.ok_or_else(|| {
            format!("{name} has no graph `{id}`; use the ids in the study's predictions.csv")
        })?;
        if !self.data.folds[place].split.test.contains(graph) {
            return Err(format!(
                "these are other folds: the study does not test graph `{id}` in repeat {repeat}, fold {fold} of {name}"
            ));
        }
        Ok((place, *graph))
    }

    fn class(&self, text: &str) -> Parsed<usize> {
        let classes = &self.data.record.classes;
        class_named(text, classes).ok_or_else(|| {
            format!("the prediction `{text}` is none of the classes {}", classes.join(", "))
        })
    }

    /// A value, or a probability, for every numeric target.
    fn numbers(&self, row: &StringRecord) -> Parsed<Vec<f32>> {
        let (range, wanted) = match self.data.record.task {
            TaskKind::Regression => (f32::MIN..=f32::MAX, "a number"),
            _ => (0.0..=1.0, "a number from 0 to 1"),
        };
        let parse = |(column, name): (&Option<usize>, &String)| {
            let column = column.ok_or_else(|| format!("the header lacks the column `{name}`"))?;
            let cell = row.get(column).unwrap_or_default();
            let text = if self.has_decimal_commas { cell.replace(',', ".") } else { cell.into() };
            let value = text.parse().ok().filter(|value| range.contains(value));
            value.ok_or_else(|| format!("{name} must be {wanted}, not `{cell}`"))
        };
        self.columns.iter().zip(&self.names).map(parse).collect()
    }

    fn probabilities(&self, row: &StringRecord) -> Parsed<Option<Vec<f32>>> {
        let classes = &self.data.record.classes;
        let cells: Vec<&str> = self
            .columns
            .iter()
            .map(|&column| column.and_then(|column| row.get(column)).unwrap_or_default())
            .collect();
        if cells.iter().all(|cell| cell.is_empty()) {
            return Ok(None);
        }
        // Between 0 and 1, a comma can only be a decimal comma.
        let parse = |(cell, class): (&&str, &String)| {
            let value = cell
                .replace(',', ".")
                .parse::<f32>()
                .ok()
                .filter(|value| (0.0..=1.0).contains(value));
            value.ok_or_else(|| format!("p_{class} must be a number from 0 to 1, not `{cell}`"))
        };
        let values: Vec<f32> = cells.iter().zip(classes).map(parse).collect::<Parsed<_>>()?;
        match values.iter().sum::<f32>() {
            sum if (sum - 1.0).abs() > SUM_TOLERANCE => {
                Err(format!("the probabilities add up to {sum}, not 1"))
            }
            _ => Ok(Some(values)),
        }
    }
}

/// Whole folds may be absent, which leaves the cell incomplete; part of a fold may not.
fn cell(data: &Arc<Data>, name: String, guesses: Guesses) -> Parsed<Cell> {
    let record = &data.record;
    let mut finished = Vec::new();
    for (place, mut guesses) in guesses {
        let fold = data.folds[place].clone();
        let take = |graph: &usize| {
            guesses.remove(graph).ok_or_else(|| {
                let (id, dataset) = (&record.ids[*graph], &record.name);
                format!(
                    "{name} lacks graph `{id}` in repeat {}, fold {} of {dataset}",
                    fold.repeat, fold.index
                )
            })
        };
        let (predictions, rows): (Vec<_>, Vec<_>) =
            fold.split.test.iter().map(take).collect::<Parsed<_>>()?;
        let (predictions, rows): (Vec<_>, Option<Vec<_>>) =
            (predictions.into_iter().flatten().collect(), rows.into_iter().collect());
        let scores = score(record, &fold.split, &predictions, rows);
        let test = MetricValues::of(&scores);
        let fits = vec![FitHead { test, test_targets: scores.targets, ..FitHead::default() }];
        finished.push(Arc::new(Outer {
            fold,
            fits,
            chosen: 0,
            source: Source::External(predictions),
        }));
    }
    let model = ModelRecord {
        model: name.clone(),
        name,
        seed: 0,
        metric: Metric::default(),
        candidates: Vec::new(),
        by_dataset: Default::default(),
    };
    let repeats = finished.last().map_or(1, |outer| outer.fold.repeat + 1);
    Ok(Cell { data: data.clone(), model: Arc::new(model), repeats, finished, failures: Vec::new() })
}

fn score(
    data: &DataRecord,
    split: &Split,
    classes: &[usize],
    rows: Option<Vec<Vec<f32>>>,
) -> Scores {
    if data.task != TaskKind::Multiclass {
        let targets = data.targets_of(&split.test);
        return data.task_on(&split.train).scores(&targets, &rows.unwrap_or_default());
    }
    let labels = data.labels_of(&split.test);
    let scores = Scores::of_predictions(data.classes.len(), &labels, classes);
    match rows {
        Some(rows) => scores.with_probabilities(&labels, &rows),
        None => scores,
    }
}
