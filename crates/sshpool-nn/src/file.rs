//! The model file: safetensors, with a [`Description`] as JSON under one metadata key.

use std::collections::HashMap;
use std::path::Path;

use burn::tensor::Device;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::wlsk::Wlsk;
use crate::{
    Classifier, Description, Error, Init, METHODS, Method, Model, Result, Weights, replace_weights,
    weights_of,
};

const FORMAT_VERSION: u32 = 1;
/// One key only: safetensors writes several in no fixed order.
const METADATA_KEY: &str = "sshpool";
const KERNEL_TENSOR: &str = "kernel";
const LARGEST_FILE: u64 = 2 << 30;

#[derive(Serialize, Deserialize)]
struct Metadata<T> {
    format_version: u32,
    #[serde(flatten)]
    description: T,
}

/// Reads the version alone, as a newer file's other fields may not parse.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

type Cause = Box<dyn std::error::Error>;

impl Classifier {
    /// Opens a model file of a built-in method, whichever backend trained it.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        Self::load_with(path, device, METHODS)
    }

    /// Opens a model file of one of these methods.
    pub fn load_with(path: impl AsRef<Path>, device: &Device, methods: &[Method]) -> Result<Self> {
        let (path, device) = (path.as_ref(), device.clone().without_autodiff());
        read(path, &device, methods).map_err(|cause| fault(path, cause))
    }

    /// Writes the model file atomically. An existing file is an error unless `overwrite` is set.
    pub fn save(&self, path: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        let bytes = self.to_bytes().map_err(|cause| fault(path.as_ref(), cause))?;
        Ok(sshpool_data::write_atomically(path.as_ref(), overwrite, |file| file.write_all(&bytes))?)
    }

    fn to_bytes(&self) -> std::result::Result<Vec<u8>, Cause> {
        let tensors: Vec<(String, Dtype, Vec<usize>, Vec<u8>)> = match &self.model {
            Model::Network(network) => weights_of(network, None)
                .into_iter()
                .map(|(name, (shape, numbers))| {
                    (
                        name,
                        Dtype::F32,
                        shape,
                        numbers.iter().flat_map(|x| x.to_le_bytes()).collect(),
                    )
                })
                .collect(),
            Model::Kernel(kernel) => {
                let bytes = kernel.to_bytes();
                vec![(KERNEL_TENSOR.into(), Dtype::U8, vec![bytes.len()], bytes)]
            }
        };
        let mut views = Vec::new();
        for (name, dtype, shape, bytes) in &tensors {
            views.push((name, TensorView::new(*dtype, shape.clone(), bytes)?));
        }
        let metadata = Metadata { format_version: FORMAT_VERSION, description: &self.description };
        let metadata = HashMap::from([(METADATA_KEY.into(), serde_json::to_string(&metadata)?)]);
        Ok(safetensors::serialize(views, Some(metadata))?)
    }
}

fn fault(path: &Path, cause: Cause) -> Error {
    Error::ModelFile { path: path.into(), cause: cause.to_string() }
}

fn read(
    path: &Path,
    device: &Device,
    methods: &[Method],
) -> std::result::Result<Classifier, Cause> {
    let file = std::fs::metadata(path)?;
    if !file.is_file() || file.len() > LARGEST_FILE {
        return Err("a model is a file of at most 2 GiB".into());
    }
    let bytes = std::fs::read(path)?;
    let tensors = SafeTensors::deserialize(&bytes)
        .map_err(|cause| format!("not a safetensors file, or cut off ({cause})"))?;
    let description = describe(&bytes)?;
    let method = Method::find(methods, &description.method)?;
    let model = if method.is_kernel() {
        let kernel = Wlsk::from_bytes(tensors.tensor(KERNEL_TENSOR)?.data())?;
        if kernel.classes() != description.classes.len() {
            return Err("the kernel and the class names disagree".into());
        }
        Model::Kernel(kernel)
    } else {
        // Twice the file's weights leaves room for those that a method makes and then discards.
        let mut init = Init::placeholders(bytes.len() / 2, device);
        let network = method.build(&description.model, &description.shape, &mut init)?;
        Model::Network(replace_weights(network, read_weights(&tensors)?)?)
    };
    Ok(Classifier::new(description, model, device))
}

fn describe(bytes: &[u8]) -> std::result::Result<Description, Cause> {
    let header = SafeTensors::read_metadata(bytes)?.1;
    let json = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
    let json = json.ok_or("a safetensors file, but not one that sshpool wrote")?;
    let damaged = |cause| format!("its metadata is damaged: {cause}");
    let version = serde_json::from_str::<Version>(json).map_err(damaged)?.format_version;
    if version > FORMAT_VERSION {
        let known = format!("this sshpool reads up to {FORMAT_VERSION}: install a newer one");
        return Err(format!("the model has format version {version}, and {known}").into());
    }
    let description: Description = serde_json::from_str(json).map_err(damaged)?;
    description.encoder.validate()?;
    let Description { shape, encoder, classes, .. } = &description;
    if classes.len() < 2 || !shape.suits(encoder, classes.len()) {
        return Err("its metadata is damaged: the features, classes and sizes disagree".into());
    }
    Ok(description)
}

fn read_weights(tensors: &SafeTensors) -> std::result::Result<Weights, Cause> {
    let read = |(name, view): (&str, TensorView)| {
        let numbers: Vec<f32> =
            view.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        if view.dtype() != Dtype::F32 || !numbers.iter().all(|number| number.is_finite()) {
            return Err(format!("the tensor {name} does not hold finite 32-bit floats").into());
        }
        Ok((name.to_owned(), (view.shape().to_vec(), numbers)))
    };
    tensors.iter().map(read).collect()
}
