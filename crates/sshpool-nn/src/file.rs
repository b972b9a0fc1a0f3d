//! The model file: safetensors, with a [`Description`] as JSON under one metadata key.

use std::collections::HashMap;
use std::fmt::Display;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::{Description, Elements, Error, Result, Tensors};

/// Version 2 added `data.reading`, compressed tails, numeric targets, links, weights, names and
/// graph columns. Version 3 added members, calibration and confidence. Earlier ones just lack them.
const FORMAT_VERSION: u32 = 3;
/// One key only: safetensors writes several in no fixed order.
const METADATA_KEY: &str = "sshpool";

#[derive(Serialize)]
struct Metadata<'a> {
    format_version: u32,
    #[serde(flatten)]
    description: &'a Description,
}

/// Reads the version alone, as a newer file's other fields may not parse.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

pub(crate) fn fault(cause: impl Display) -> Error {
    Error::ModelBytes(cause.to_string())
}

pub(crate) fn encode(description: &Description, tensors: &Tensors) -> Result<Vec<u8>> {
    let metadata = Metadata { format_version: FORMAT_VERSION, description };
    let json = serde_json::to_string(&metadata).map_err(fault)?;
    serialise(tensors, Some(HashMap::from([(METADATA_KEY.into(), json)])))
}

pub(crate) fn decode(bytes: &[u8]) -> Result<(Description, Tensors)> {
    // A foreign file is to be called that, whatever its tensors hold.
    opened(bytes)?;
    Ok((description_in(bytes)?, tensors_from_bytes(bytes)?))
}

/// Tensors alone, as a checkpoint holds those of a finished member.
pub fn tensors_to_bytes(tensors: &Tensors) -> Result<Vec<u8>> {
    serialise(tensors, None)
}

/// The tensors of any safetensors file.
pub fn tensors_from_bytes(bytes: &[u8]) -> Result<Tensors> {
    let mut tensors = Tensors::new();
    for (name, view) in opened(bytes)?.iter() {
        let unreadable = || fault(format!("the tensor {name} does not hold finite 32-bit floats"));
        let elements = elements_of(&view).ok_or_else(unreadable)?;
        tensors.insert(name.into(), (view.shape().to_vec(), elements));
    }
    Ok(tensors)
}

fn opened(bytes: &[u8]) -> Result<SafeTensors<'_>> {
    SafeTensors::deserialize(bytes)
        .map_err(|cause| fault(format!("not a safetensors file, or cut off ({cause})")))
}

fn serialise(tensors: &Tensors, metadata: Option<HashMap<String, String>>) -> Result<Vec<u8>> {
    let encoded: Vec<_> = tensors.values().map(|(_, elements)| bytes_of(elements)).collect();
    let mut views = Vec::new();
    for ((name, (shape, _)), (dtype, bytes)) in tensors.iter().zip(&encoded) {
        views.push((name, TensorView::new(*dtype, shape.clone(), bytes).map_err(fault)?));
    }
    safetensors::serialize(views, metadata).map_err(fault)
}

fn description_in(bytes: &[u8]) -> Result<Description> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(fault)?;
    let json = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
    let json = json.ok_or_else(|| fault("a safetensors file, but not one that sshpool wrote"))?;
    let damaged = |cause| fault(format!("its metadata is damaged: {cause}"));
    let version = serde_json::from_str::<Version>(json).map_err(damaged)?.format_version;
    if version > FORMAT_VERSION {
        let known = format!("this sshpool reads up to {FORMAT_VERSION}: install a newer one");
        return Err(fault(format!("the model has format version {version}, and {known}")));
    }
    let description: Description = serde_json::from_str(json).map_err(damaged)?;
    description.encoder.validate().map_err(fault)?;
    let Description { shape, encoder, classes, targets, .. } = &description;
    let has_task = targets.as_ref().map_or(classes.len() > 1, |task| task.is_sound());
    if !has_task || !shape.suits(encoder, description.task().outputs()) {
        return Err(fault("its metadata is damaged: the features, classes and sizes disagree"));
    }
    if !description.sharpness.is_sound() || !description.thresholds.suit(&*description.task()) {
        return Err(fault("its metadata is damaged: the calibration does not suit the task"));
    }
    Ok(description)
}

fn bytes_of(elements: &Elements) -> (Dtype, Vec<u8>) {
    match elements {
        Elements::Floats(all) => (Dtype::F32, all.iter().flat_map(|x| x.to_le_bytes()).collect()),
        Elements::Integers(all) => (Dtype::I64, all.iter().flat_map(|x| x.to_le_bytes()).collect()),
        Elements::Booleans(all) => (Dtype::BOOL, all.iter().map(|&x| x.into()).collect()),
        Elements::Bytes(all) => (Dtype::U8, all.clone()),
    }
}

/// `None` for floats that are not finite, and for a type that no model has.
fn elements_of(view: &TensorView) -> Option<Elements> {
    let bytes = view.data();
    match view.dtype() {
        Dtype::F32 => {
            let floats: Vec<f32> =
                bytes.as_chunks().0.iter().map(|x| f32::from_le_bytes(*x)).collect();
            floats.iter().all(|x| x.is_finite()).then_some(Elements::Floats(floats))
        }
        Dtype::I64 => {
            let integers = bytes.as_chunks().0.iter().map(|x| i64::from_le_bytes(*x));
            Some(Elements::Integers(integers.collect()))
        }
        Dtype::BOOL => Some(Elements::Booleans(bytes.iter().map(|&x| x != 0).collect())),
        Dtype::U8 => Some(Elements::Bytes(bytes.to_vec())),
        _ => None,
    }
}
