//! A run's folder: its model, and its checkpoints for as long as it is unfinished.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sshpool_data::drafts::remove_abandoned;

const MODEL: &str = "model.safetensors";
/// While this folder exists, the model beside it is not the run's last word.
const UNFINISHED: &str = "checkpoint";
const CHECKPOINT: &str = "fit";

pub struct RunFolder(pub PathBuf);

impl RunFolder {
    pub fn model(&self) -> PathBuf {
        self.0.join(MODEL)
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.0.join(UNFINISHED).join(CHECKPOINT)
    }

    /// Whether its model may be replaced. It is an error if there is one that may not.
    pub fn may_overwrite(&self, force: bool, resume: bool) -> Result<bool> {
        let (model, is_unfinished) = (self.model(), self.0.join(UNFINISHED).is_dir());
        let may_overwrite = force || resume && is_unfinished;
        if may_overwrite || !model.exists() {
            return Ok(may_overwrite);
        }
        let state = match (is_unfinished, resume) {
            (true, _) => ", from a run that --resume would finish",
            (false, true) => ", and its run is finished, so there is nothing to resume",
            (false, false) => "",
        };
        bail!("{} exists{state}; --force overwrites it", model.display())
    }

    /// Done before the fit, so that a folder that cannot be written to costs no training.
    pub fn create(&self) -> Result<()> {
        let Self(folder) = self;
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        tempfile::tempfile_in(folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        Ok(())
    }

    pub fn mark_unfinished(&self) -> Result<()> {
        let folder = self.0.join(UNFINISHED);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))
    }

    /// Removes our own files only, and their folder if it then is empty.
    pub fn remove_checkpoints(&self) {
        let (folder, checkpoint) = (self.0.join(UNFINISHED), self.checkpoint());
        for file in [&checkpoint.with_added_extension("refit"), &checkpoint] {
            let _ = fs::remove_file(file);
        }
        remove_abandoned(&folder);
        let _ = fs::remove_dir(folder);
    }

    /// An unused folder would only clutter runs/.
    pub fn remove_if_empty(&self) {
        let _ = fs::remove_dir(&self.0);
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}
