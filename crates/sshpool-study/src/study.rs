//! A study: its plan of independent fits, checked against what its folder already holds.

use std::collections::BTreeSet;
use std::path::Path;

use sshpool_data::{Dataset, Folds};

use crate::error::require;
use crate::plan::{Plan, PlannedCell, PlannedModel};
use crate::record::{DataRecord, Fold, ModelRecord, json};
use crate::spec::MOST_REPEATS;
use crate::store::{self, FitFile, Listed, Store, Stored};
use crate::{Error, FitName, Result, Shard, StudySpec, Trainer, changes, grid};

const MOST_FITS: usize = 10_000_000;

/// How to treat the study's folder. None of this changes any number.
#[derive(Clone, Debug, Default)]
pub struct StudyOptions {
    /// Names this build of the program. Reusing fits of another build gives a warning.
    pub build: String,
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
        let models = spec.models.iter().map(|name| grid::resolve(spec, name, trainer));
        let mut study = Self {
            trainer,
            store: Store::new(folder),
            options,
            repeats: spec.repeats,
            data: Vec::new(),
            models: models.collect::<Result<_>>()?,
            pending: Vec::new(),
            plan: Plan::default(),
            warnings: Vec::new(),
        };
        for dataset in datasets {
            study.add(dataset, spec)?;
        }
        let replaced = study.compare()?.differences;
        study.warnings.extend(replaced.iter().map(|difference| format!("replacing {difference}")));
        study.look_up_fits()?;
        Ok(study)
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
        let candidates: usize = self.models.iter().map(|model| model.candidates.len()).sum();
        require!(
            outer_folds.saturating_mul(candidates) <= MOST_FITS,
            "a study may have at most {MOST_FITS} fits"
        );
        self.warnings
            .extend(first.warnings.iter().map(|warning| format!("{}: {warning}", record.name)));
        let mut folds = Vec::new();
        for repeat in 0..spec.repeats {
            let same = repeat == 0 || spec.splits.is_some();
            let splits =
                if same { first.splits.clone() } else { spec.folds_of(dataset, repeat)?.splits };
            folds.extend(Fold::all(&record, repeat, splits));
        }
        self.data.push(Data { dataset, record, folds });
        Ok(())
    }

    /// Compares the study with its folder, and refuses a difference unless forced.
    fn compare(&self) -> Result<Comparison> {
        let mut differences = Vec::new();
        let is_study = self.store.exists()?;
        let (stored_data, stored_models) = (self.store.datasets()?, self.store.models()?);
        if !is_study && stored_data.is_empty() && self.store.predictions_path().exists() {
            differences.push("predictions.csv, which no study wrote".into());
        }
        let mut data_places = Vec::new();
        for data in &self.data {
            let old = stored_data.iter().find(|old| same_name(&old.record.name, &data.record.name));
            let difference = match old {
                Some(old) => self.data_difference(&old.record, data)?,
                None => None,
            };
            data_places
                .push(Place { order: old.map(|old| old.order), changed: difference.is_some() });
            differences.extend(difference);
        }
        let mut model_places = Vec::new();
        for model in &self.models {
            let old = stored_models.iter().find(|old| same_name(&old.record.name, &model.name));
            let changes = old.map(|old| changes::of_model(&old.record, model)).unwrap_or_default();
            model_places
                .push(Place { order: old.map(|old| old.order), changed: !changes.is_empty() });
            differences.extend(changes);
        }
        if !differences.is_empty() && !self.options.force {
            return Err(Error::Changed { folder: self.store.root.clone(), differences });
        }
        Ok(Comparison {
            differences,
            data_places,
            model_places,
            stored: stored_data.len() + stored_models.len(),
        })
    }

    fn data_difference(&self, old: &DataRecord, new: &Data) -> Result<Option<String>> {
        if let Some(difference) = changes::of_data(old, &new.record) {
            return Ok(Some(difference));
        }
        for (repeat, folds) in new.folds.chunks(old.folds).enumerate() {
            let stored = self.store.splits(old, repeat)?;
            if stored.is_some_and(|stored| !stored.iter().eq(folds.iter().map(|fold| &fold.split)))
            {
                return Ok(Some(format!(
                    "{}: the folds of repeat {repeat} hold other graphs",
                    old.name
                )));
            }
        }
        Ok(None)
    }

    /// Goes repeat by repeat, so that an interrupted study has whole tables to show.
    fn look_up_fits(&mut self) -> Result<()> {
        let digests: Vec<_> = self.models.iter().map(ModelRecord::digests).collect();
        let mut cells = Vec::new();
        for (d, data) in self.data.iter().enumerate() {
            cells.extend(
                self.models
                    .iter()
                    .enumerate()
                    .map(|(m, model)| (d, m, PlannedCell::new(&data.record, model))),
            );
        }
        let (mut place, mut other_builds) = (0, BTreeSet::new());
        for repeat in 0..self.repeats {
            for (d, m, cell) in &mut cells {
                let (data, model) = (&self.data[*d], &self.models[*m]);
                let folder = self.store.cell_folder(&data.record.name, &model.name);
                for fold in repeat * data.record.folds..(repeat + 1) * data.record.folds {
                    place += 1;
                    if self.options.shard.is_some_and(|shard| !shard.holds(place - 1)) {
                        continue;
                    }
                    for (candidate, digest) in digests[*m].iter().enumerate() {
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

    /// Writes the folds and configs to the folder, and deletes the fits to redo.
    pub(crate) fn prepare(&self) -> Result<()> {
        let _lock = self.store.lock()?;
        // Another process may have begun a different study here since the plan was made.
        let found = self.compare()?;
        self.store.create()?;
        if !found.differences.is_empty() || !self.options.redo.is_empty() {
            store::remove(&self.store.predictions_path())?;
        }
        for (index, (data, place)) in self.data.iter().zip(&found.data_places).enumerate() {
            let name = &data.record.name;
            if place.changed || place.order.is_none() {
                (0..MOST_REPEATS)
                    .try_for_each(|repeat| store::remove(&self.store.folds_path(name, repeat)))?;
                let order = place.order.unwrap_or(found.stored + index);
                store::write_if_changed(
                    &self.store.data_path(name),
                    &json(&Listed { order, record: &data.record }),
                )?;
            }
            for (repeat, folds) in data.folds.chunks(data.record.folds).enumerate() {
                let splits = folds.iter().map(|fold| fold.split.clone()).collect();
                let text = Folds { splits, warnings: Vec::new() }.to_json();
                store::write_if_changed(&self.store.folds_path(name, repeat), &text)?;
            }
        }
        for (index, (model, place)) in self.models.iter().zip(&found.model_places).enumerate() {
            let listed =
                Listed { order: place.order.unwrap_or(found.stored + index), record: model };
            store::write_if_changed(
                &self.store.model_path(&model.name),
                &format!("{:#}", serde_json::json!(listed)),
            )?;
            for data in &self.data {
                self.store.set_repeats(&data.record.name, &model.name, self.repeats)?;
            }
        }
        // All at once, so that an interrupted redo leaves no old fit among the new.
        let mut redone = self
            .pending
            .iter()
            .filter(|fit| self.options.redo.contains(&self.models[fit.model].name));
        redone.try_for_each(|fit| store::remove(&fit.file.path))
    }

    pub(crate) fn name_of(&self, fit: &Pending) -> FitName {
        let data = &self.data[fit.data];
        FitName::new(&data.record, &data.folds[fit.fold], &self.models[fit.model], fit.candidate)
    }
}

/// How the study relates to its folder.
struct Comparison {
    differences: Vec<String>,
    data_places: Vec<Place>,
    model_places: Vec<Place>,
    /// The number of stored records, after which new ones are listed.
    stored: usize,
}

struct Place {
    /// `None` for a record that the folder lacks.
    order: Option<usize>,
    changed: bool,
}

fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}
