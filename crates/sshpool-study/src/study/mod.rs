//! A study: its plan of independent fits, checked against what its folder already holds.

mod folder;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use sshpool_data::Dataset;

use crate::error::require;
use crate::grid::{self, Grid};
use crate::plan::{Plan, PlannedCell, PlannedModel};
use crate::record::{DataRecord, Fold, ModelRecord};
use crate::store::{FitFile, Store, Stored};
use crate::{Error, FitName, Result, Shard, StudySpec, Trainer};

const MOST_FITS: usize = 10_000_000;

/// How to treat the study's folder. None of this changes any number.
#[derive(Clone, Debug, Default)]
pub struct StudyOptions {
    /// Names this build of the program. Reusing fits of another build gives a warning.
    pub build: String,
    /// The command that runs the fits, for the record.
    pub command: String,
    /// The name of their device, likewise.
    pub device: String,
    /// Replaces stored data and settings that differ, instead of refusing. Fits that they do
    /// not affect are kept.
    pub force: bool,
    /// Models whose stored fits run again.
    pub redo: Vec<String>,
    /// Runs only this share of the outer folds.
    pub shard: Option<Shard>,
}

/// A data set with its folds.
pub(crate) struct Data<'a> {
    pub dataset: &'a Dataset,
    pub record: DataRecord,
    /// Repeat by repeat.
    pub folds: Vec<Fold>,
    /// The study's models, as they hold for this data set.
    pub models: Vec<ModelRecord>,
}

/// A fit that has yet to run, by its indices in the study.
pub(crate) struct Pending {
    pub data: usize,
    pub fold: usize,
    pub model: usize,
    pub candidate: usize,
    pub file: FitFile,
}

/// A study that is planned and ready to [`run`](Self::run).
pub struct Study<'a> {
    pub(crate) trainer: &'a dyn Trainer,
    pub(crate) store: Store,
    pub(crate) options: StudyOptions,
    pub(crate) repeats: usize,
    pub(crate) data: Vec<Data<'a>>,
    pub(crate) models: Vec<ModelRecord>,
    pub(crate) pending: Vec<Pending>,
    plan: Plan,
    warnings: Vec<String>,
}

impl<'a> Study<'a> {
    /// Plans the study of `spec.models` on `datasets`, and looks up which fits `folder` already
    /// holds. It writes nothing.
    pub fn new(
        spec: &StudySpec,
        datasets: &'a [Dataset],
        trainer: &'a dyn Trainer,
        folder: &Path,
        options: StudyOptions,
    ) -> Result<Self> {
        spec.check(datasets)?;
        grid::check_model_grids(spec, trainer)?;
        for name in &options.redo {
            require!(
                spec.models.contains(name),
                "cannot redo `{name}`: the models are {}",
                spec.models.join(", ")
            );
        }
        let mut specs = Vec::new();
        for dataset in datasets {
            let own = trainer.spec_on(dataset, spec);
            let own =
                own.map_err(|error| Error::Invalid(format!("{}: {error}", dataset.name())))?;
            own.check_folds(&specs)?;
            specs.push(own);
        }
        let mut study = Self {
            trainer,
            store: Store::new(folder),
            options,
            repeats: spec.repeats,
            data: Vec::new(),
            models: Vec::new(),
            pending: Vec::new(),
            plan: Plan::default(),
            warnings: Vec::new(),
        };
        let stored = if study.store.exists()? { study.store.models()? } else { Vec::new() };
        for name in &spec.models {
            let old = stored.iter().map(|listed| &listed.record).find(|old| old.name == *name);
            let with_unread_keys = old.is_some_and(|old| grid::has_unread_keys(old, trainer));
            let general = Grid { trainer, spec, name, dataset: None, with_unread_keys };
            let mut model = grid::resolve(general)?;
            for (dataset, spec) in datasets.iter().zip(&specs) {
                let own = grid::resolve(Grid { spec, dataset: Some(dataset), ..general })?;
                model.set_on(dataset.name(), own);
            }
            study.models.push(model);
        }
        for (dataset, spec) in datasets.iter().zip(&specs) {
            study.add(dataset, spec)?;
        }
        let replaced = study.compare()?.differences;
        study.warnings.extend(replaced.iter().map(|difference| format!("replacing {difference}")));
        study.look_up_fits()?;
        study.put_deadly_cells_last();
        Ok(study)
    }

    /// The format of the study in `folder`, if there is one. It decides what the presets mean.
    pub fn format_of(folder: &Path) -> Result<Option<u32>> {
        Store::new(folder).format()
    }

    /// What would run; for a shard, its share.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// What the user should know before it runs.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn add(&mut self, dataset: &'a Dataset, spec: &StudySpec) -> Result<()> {
        let first = spec.folds_of(dataset, 0)?;
        let record = DataRecord::new(dataset, spec, first.splits.len());
        let outer_folds = self.data.iter().map(|data| data.folds.len()).sum::<usize>()
            + record.folds * spec.repeats;
        let models: Vec<_> = self.models.iter().map(|model| model.on(&record.name)).collect();
        let candidates: usize = models.iter().map(|model| model.candidates.len()).sum();
        require!(
            outer_folds.saturating_mul(candidates) <= MOST_FITS,
            "a study may have at most {MOST_FITS} fits"
        );
        self.warnings
            .extend(first.warnings.iter().map(|warning| format!("{}: {warning}", record.name)));
        let mut folds = Vec::new();
        for repeat in 0..spec.repeats {
            let same = repeat == 0 || spec.has_fixed_folds();
            let splits =
                if same { first.splits.clone() } else { spec.folds_of(dataset, repeat)?.splits };
            folds.extend(Fold::all(&record, repeat, splits));
        }
        self.data.push(Data { dataset, record, folds, models });
        Ok(())
    }

    /// Goes repeat by repeat, so that an interrupted study has whole tables to show.
    fn look_up_fits(&mut self) -> Result<()> {
        let digests: Vec<_> = self
            .data
            .iter()
            .map(|data| Vec::from_iter(data.models.iter().map(ModelRecord::digests)))
            .collect();
        let mut cells = Vec::new();
        for (d, data) in self.data.iter().enumerate() {
            cells.extend(
                data.models
                    .iter()
                    .enumerate()
                    .map(|(m, model)| (d, m, PlannedCell::new(&data.record, model))),
            );
        }
        let (mut place, mut other_builds) = (0, BTreeSet::new());
        for repeat in 0..self.repeats {
            for (d, m, cell) in &mut cells {
                let (data, model) = (&self.data[*d], &self.data[*d].models[*m]);
                let folder = self.store.open_cell_folder(&data.record.name, &model.name);
                for fold in repeat * data.record.folds..(repeat + 1) * data.record.folds {
                    place += 1;
                    if self.options.shard.is_some_and(|shard| !shard.holds(place - 1)) {
                        continue;
                    }
                    for (candidate, digest) in digests[*d][*m].iter().enumerate() {
                        let file = FitFile::new(&folder, &data.folds[fold], digest, model.seed);
                        cell.fits += 1;
                        match file.read()? {
                            Stored::Done(fit) if !self.options.redo.contains(&model.name) => {
                                if fit.build != self.options.build {
                                    other_builds.insert(&model.name);
                                }
                                continue;
                            }
                            Stored::Damaged => self.warnings.push(format!(
                                "{} is cut off or damaged; that fit runs again",
                                file.path.display()
                            )),
                            _ => {}
                        }
                        cell.to_run += 1;
                        self.pending.push(Pending { data: *d, fold, model: *m, candidate, file });
                    }
                }
            }
        }
        self.warnings.extend(other_builds.iter().map(|name| {
            format!(
                "reusing fits of {name} that another build made; `--redo {name}` runs them again"
            )
        }));
        let models = self.models.iter().map(PlannedModel::new).collect();
        self.plan =
            Plan::new(self.repeats, cells.into_iter().map(|(_, _, cell)| cell).collect(), models);
        Ok(())
    }

    /// A fit may end the whole process, as when the kernel finds no memory for it. The more often a
    /// cell has been running at such an end, the later it runs, so that it cannot block the others.
    fn put_deadly_cells_last(&mut self) {
        let mut deaths: BTreeMap<(usize, usize), u64> = BTreeMap::new();
        for fit in &self.pending {
            *deaths.entry((fit.data, fit.model)).or_default() += fit.file.deaths();
        }
        self.pending.sort_by_key(|fit| deaths[&(fit.data, fit.model)]);
        // One death is most often a time limit or the user.
        for (&(data, model), count) in deaths.iter().filter(|(_, count)| **count > 1) {
            let (data, model) = (&self.data[data].record.name, &self.models[model].name);
            self.warnings.push(format!(
                "{count} fits of {model} on {data} were cut off, so it runs after the others; if \
                 it ran out of memory, lower --jobs or train.batch_nodes"
            ));
        }
    }

    pub(crate) fn name_of(&self, fit: &Pending) -> FitName {
        let data = &self.data[fit.data];
        FitName::new(&data.record, &data.folds[fit.fold], &data.models[fit.model], fit.candidate)
    }
}
