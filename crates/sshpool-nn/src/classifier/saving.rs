//! To and from the model file.

use std::path::Path;

use burn::tensor::Device;
use sshpool_data::write_atomically;

use super::Classifier;
use crate::tensors::{put_under, take_under};
use crate::{Confidence, Error, Init, METHODS, Method, Result, file};

const LARGEST_FILE: u64 = 2 << 30;
/// No field of a network can have such a name.
const CONFIDENCE: &str = "confidence/";

impl Classifier {
    /// Opens a model file of a built-in method, whichever backend trained it.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        Self::load_with(path, device, METHODS)
    }

    /// Opens a model file of one of these methods.
    pub fn load_with(path: impl AsRef<Path>, device: &Device, methods: &[Method]) -> Result<Self> {
        let path = path.as_ref();
        let loaded = read(path).and_then(|bytes| Self::from_bytes_with(&bytes, device, methods));
        loaded.map_err(|error| in_file(path, &error))
    }

    /// Writes the model file atomically. An existing file is an error unless `overwrite` is set.
    pub fn save(&self, path: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes().map_err(|error| in_file(path, &error))?;
        Ok(write_atomically(path, overwrite, |file| file.write_all(&bytes))?)
    }

    /// What [`Self::save`] would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut tensors = self.model.predictor().to_tensors();
        if let Some(confidence) = &self.confidence {
            put_under(&mut tensors, CONFIDENCE, confidence.to_tensors());
        }
        file::encode(&self.description, &tensors)
    }

    /// Like [`Self::load`], from a model file's bytes.
    pub fn from_bytes(bytes: &[u8], device: &Device) -> Result<Self> {
        Self::from_bytes_with(bytes, device, METHODS)
    }

    /// Like [`Self::load_with`], from a model file's bytes.
    pub fn from_bytes_with(bytes: &[u8], device: &Device, methods: &[Method]) -> Result<Self> {
        let (description, mut tensors) = file::decode(bytes)?;
        let own = Some(take_under(&mut tensors, CONFIDENCE)).filter(|own| !own.is_empty());
        let confidence = own.map(|own| Confidence::from_tensors(&own, &*description.task()));
        let confidence = confidence.transpose().map_err(file::fault)?;
        let method = Method::find(methods, &description.method)?;
        // A weight takes four bytes. Twice their number leaves room for those that a method makes
        // and then discards.
        let mut init = Init::placeholders(bytes.len() / 2, &device.clone().without_autodiff());
        let mut model = method.untrained(&description, &mut init).map_err(file::fault)?;
        model.predictor_mut().load_tensors(tensors).map_err(file::fault)?;
        Ok(Self::new(description, model, device).with_confidence(confidence))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path).map_err(file::fault)?;
    if !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return Err(file::fault("a model is a file of at most 2 GiB"));
    }
    std::fs::read(path).map_err(file::fault)
}

fn in_file(path: &Path, error: &Error) -> Error {
    Error::ModelFile { path: path.into(), cause: error.to_string() }
}
