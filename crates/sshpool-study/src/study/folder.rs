//! Whether a study agrees with what its folder holds, and making the folder agree.

use sshpool_data::Folds;

use super::{Data, Study};
use crate::identity::json;
use crate::record::{DataRecord, ModelRecord};
use crate::spec::MOST_REPEATS;
use crate::store::{self, Listed};
use crate::{Error, Result, changes};

impl Study<'_> {
    /// Compares the study with its folder, and refuses a difference unless forced.
    pub(super) fn compare(&self) -> Result<Comparison> {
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
        let (mut models, mut model_places) = (Vec::new(), Vec::new());
        for model in &self.models {
            let old = stored_models.iter().find(|old| same_name(&old.record.name, &model.name));
            let mut record = model.clone();
            let mut changes = Vec::new();
            if let Some(Listed { record: old, .. }) = old {
                changes = self.model_differences(old, model)?;
                // The folder may hold data sets that this run leaves alone.
                let is_absent =
                    |name: &String| self.data.iter().all(|data| data.record.name != *name);
                record
                    .by_dataset
                    .extend(old.by_dataset.clone().into_iter().filter(|(name, _)| is_absent(name)));
            }
            models.push(record);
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
            models,
            model_places,
            stored: stored_data.len() + stored_models.len(),
        })
    }

    /// What differs in general, and on each data set that has or had settings of its own.
    fn model_differences(&self, old: &ModelRecord, new: &ModelRecord) -> Result<Vec<String>> {
        let mut differences = changes::of_model(old, new);
        for name in self.data.iter().map(|data| &data.record.name) {
            let is_special = [old, new].iter().any(|model| model.by_dataset.contains_key(name));
            if is_special && self.store.repeats(name, &old.name)?.is_some() {
                let changes = changes::of_model(&old.on(name), &new.on(name));
                differences.extend(changes.iter().map(|change| format!("on {name}, {change}")));
            }
        }
        Ok(differences)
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
        for (index, (model, place)) in found.models.iter().zip(&found.model_places).enumerate() {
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
        redone.try_for_each(|fit| fit.file.remove())
    }
}

/// How the study relates to its folder.
pub(super) struct Comparison {
    pub differences: Vec<String>,
    data_places: Vec<Place>,
    /// The study's models as they are to be stored.
    models: Vec<ModelRecord>,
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
