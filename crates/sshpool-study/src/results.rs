//! A study's results as read from its folder, and the choice of a config in each outer fold.

use std::sync::Arc;

use crate::record::{DataRecord, FitBody, FitHead, Fold, ModelRecord};
use crate::store::{FitFile, Store, Stored};
use crate::{Error, Failure, FitName, Metric, Result};

/// A data set with its stored folds.
pub(crate) struct Data {
    pub record: DataRecord,
    /// Repeat by repeat; a repeat whose file is gone is absent.
    pub folds: Vec<Arc<Fold>>,
}

/// One model on one data set.
#[derive(Clone)]
pub(crate) struct Cell {
    pub data: Arc<Data>,
    pub model: Arc<ModelRecord>,
    pub repeats: usize,
    /// The outer folds whose every candidate has a result, in order.
    pub finished: Vec<Arc<Outer>>,
    pub failures: Vec<Failure>,
}

/// A finished outer fold.
pub(crate) struct Outer {
    pub fold: Arc<Fold>,
    /// One for each of the model's candidates.
    pub fits: Vec<FitHead>,
    pub chosen: usize,
    pub source: Source,
}

/// Where the chosen fit's predictions are.
pub(crate) enum Source {
    File(FitFile),
    /// Another tool's class for each test graph; nothing for numeric targets.
    External(Vec<usize>),
}

impl Outer {
    pub fn winner(&self) -> &FitHead {
        &self.fits[self.chosen]
    }

    /// The candidate that would have won if there were only those in `among`.
    pub fn best_of(&self, among: &[usize], metric: Metric) -> Option<usize> {
        choose(&self.fits, among.iter().copied(), metric)
    }

    pub fn body(&self, data: &DataRecord) -> Result<Option<FitBody>> {
        match &self.source {
            Source::File(file) => {
                file.read_body(self.fold.split.test.len(), data.outputs()).map(Some)
            }
            Source::External(_) => Ok(None),
        }
    }
}

/// The best of `among` on the validation graphs. A tie goes to the lower loss, then to the first.
fn choose(fits: &[FitHead], among: impl Iterator<Item = usize>, metric: Metric) -> Option<usize> {
    let merit = |candidate: usize| {
        [metric, Metric::Loss]
            .map(|metric| fits[candidate].valid.get(metric).map(|value| metric.merit(value)))
    };
    among.reduce(|best, next| if merit(next) > merit(best) { next } else { best })
}

impl Cell {
    pub fn expected(&self) -> usize {
        self.repeats * self.data.record.folds
    }

    pub fn is_complete(&self) -> bool {
        self.finished.len() == self.expected()
    }

    pub fn is_external(&self) -> bool {
        self.model.candidates.is_empty()
    }

    fn keep_repeats(&mut self, repeats: usize) {
        self.repeats = repeats;
        self.finished.retain(|outer| outer.fold.repeat < repeats);
        self.failures.retain(|failure| failure.fit.repeat < repeats);
    }

    /// Reads the repeats last asked for, and any further whole ones that earlier runs left.
    fn read(
        store: &Store,
        data: &Arc<Data>,
        model: &Arc<ModelRecord>,
        asked: usize,
    ) -> Result<Self> {
        let mut cell = Self {
            data: data.clone(),
            model: model.clone(),
            repeats: asked,
            finished: Vec::new(),
            failures: Vec::new(),
        };
        let (folder, digests) =
            (store.open_cell_folder(&data.record.name, &model.name), model.digests());
        for folds in data.folds.chunk_by(|a, b| a.repeat == b.repeat) {
            let before = cell.finished.len();
            for fold in folds {
                let files =
                    digests.iter().map(|digest| FitFile::new(&folder, fold, digest, model.seed));
                cell.read_fold(fold, files.collect())?;
            }
            if folds[0].repeat >= asked {
                if cell.finished.len() - before < folds.len() {
                    break;
                }
                cell.repeats = folds[0].repeat + 1;
            }
        }
        cell.keep_repeats(cell.repeats);
        Ok(cell)
    }

    fn read_fold(&mut self, fold: &Arc<Fold>, mut files: Vec<FitFile>) -> Result<()> {
        let mut fits = Vec::new();
        for (candidate, file) in files.iter().enumerate() {
            let error = match file.read()? {
                Stored::Done(fit) => {
                    fits.push(*fit);
                    continue;
                }
                Stored::Missing => continue,
                Stored::Failed(error) => error,
                Stored::Damaged => format!("{} is cut off or damaged", file.path.display()),
            };
            self.failures.push(Failure {
                fit: FitName::new(&self.data.record, fold, &self.model, candidate),
                error,
            });
        }
        if fits.len() == files.len()
            && let Some(chosen) = choose(&fits, 0..fits.len(), self.model.metric)
        {
            let source = Source::File(files.swap_remove(chosen));
            self.finished.push(Arc::new(Outer { fold: fold.clone(), fits, chosen, source }));
        }
        Ok(())
    }
}

/// Every cell of a study, data set by data set.
#[derive(Clone)]
pub(crate) struct Results {
    pub datasets: Vec<Arc<Data>>,
    pub models: Vec<String>,
    pub cells: Vec<Cell>,
}

impl Results {
    pub fn read(store: &Store) -> Result<Self> {
        if !store.exists()? {
            return Err(Error::file(&store.root, "holds no study; give a folder that `cv` wrote"));
        }
        let models: Vec<_> = store.models()?.into_iter().map(|listed| listed.record).collect();
        let (mut datasets, mut cells) = (Vec::new(), Vec::new());
        for record in store.datasets()?.into_iter().map(|listed| listed.record) {
            let asked = models.iter().map(|model| store.repeats(&record.name, &model.name));
            let asked = asked.collect::<Result<Vec<_>>>()?;
            let mut folds = Vec::new();
            for repeat in 0.. {
                match store.splits(&record, repeat)? {
                    Some(splits) => {
                        folds.extend(Fold::all(&record, repeat, splits).into_iter().map(Arc::new))
                    }
                    None if asked.iter().flatten().any(|&repeats| repeat < repeats) => {}
                    None => break,
                }
            }
            let data = Arc::new(Data { record, folds });
            for (model, asked) in models.iter().zip(asked) {
                let Some(asked) = asked else { continue };
                let model = Arc::new(model.on(&data.record.name));
                cells.push(Cell::read(store, &data, &model, asked)?);
            }
            datasets.push(data);
        }
        Ok(Self {
            datasets,
            models: models.iter().map(|model| model.name.clone()).collect(),
            cells,
        })
    }

    /// Keeps these data sets and models, in this order, and this many repeats.
    pub fn restrict(&mut self, datasets: &[&str], models: &[&str], repeats: usize) {
        self.datasets = datasets.iter().filter_map(|name| self.data(name).cloned()).collect();
        self.models = models.iter().map(|&name| name.into()).collect();
        self.arrange();
        self.cells.iter_mut().for_each(|cell| cell.keep_repeats(repeats));
    }

    /// Puts the cells in the order of `datasets` and `models`, and drops any others.
    pub fn arrange(&mut self) {
        let row = |data: &Arc<Data>| -> Vec<Cell> {
            self.models
                .iter()
                .filter_map(|model| self.cell(&data.record.name, model).cloned())
                .collect()
        };
        self.cells = self.datasets.iter().flat_map(row).collect();
    }

    pub fn data(&self, name: &str) -> Option<&Arc<Data>> {
        self.datasets.iter().find(|data| data.record.name == name)
    }

    pub fn cell(&self, dataset: &str, model: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.data.record.name == dataset && cell.model.name == model)
    }
}
