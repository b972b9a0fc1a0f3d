//! All that a model has learned, as named arrays on the host.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Bool, Int, Tensor, TensorData};

use crate::weights::Path;
use crate::{Error, Result, Weights, replace_weights, weights_of};

/// The shape and the elements of each named array. A model file holds exactly these.
pub type Tensors = BTreeMap<String, (Vec<usize>, Elements)>;

/// The elements of an array, row by row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Elements {
    /// Weights.
    Floats(Vec<f32>),
    /// An integer parameter.
    Integers(Vec<i64>),
    /// A boolean parameter.
    Booleans(Vec<bool>),
    /// A model that has a layout of its own.
    Bytes(Vec<u8>),
}

/// One tensor of bytes.
pub(crate) fn named_bytes(name: &str, bytes: Vec<u8>) -> Tensors {
    Tensors::from([(name.into(), (vec![bytes.len()], Elements::Bytes(bytes)))])
}

/// The tensor of bytes with this name.
pub(crate) fn bytes_in<'a>(tensors: &'a Tensors, name: &str) -> Result<&'a [u8]> {
    match tensors.get(name) {
        Some((_, Elements::Bytes(bytes))) => Ok(bytes),
        _ => Err(Error::Invalid(format!("the tensor {name} is missing"))),
    }
}

/// Takes out the tensors whose names start with `prefix`, and that from their names.
pub(crate) fn take_under(tensors: &mut Tensors, prefix: &str) -> Tensors {
    let taken = tensors.extract_if(.., |name, _| name.starts_with(prefix));
    taken.map(|(name, tensor)| (name[prefix.len()..].to_owned(), tensor)).collect()
}

/// The reverse of [`take_under`].
pub(crate) fn put_under(tensors: &mut Tensors, prefix: &str, more: Tensors) {
    tensors.extend(more.into_iter().map(|(name, tensor)| (format!("{prefix}{name}"), tensor)));
}

/// Every parameter of a module.
pub(crate) fn tensors_of(module: &impl Module) -> Tensors {
    let mut discrete = Discrete::default();
    module.visit(&mut discrete);
    for (name, (shape, numbers)) in weights_of(module, None) {
        discrete.tensors.insert(name, (shape, Elements::Floats(numbers)));
    }
    discrete.tensors
}

/// The module with these parameters. Integers and booleans may be missing, as in older files.
pub(crate) fn replace_tensors<M: Module>(module: M, tensors: Tensors) -> Result<M> {
    let mut discrete = Discrete { tensors, ..Discrete::default() };
    let (module, mut weights) = (module.map(&mut discrete), Weights::new());
    for (name, (shape, elements)) in discrete.tensors {
        let Elements::Floats(numbers) = elements else {
            return Err(Error::Invalid(format!(
                "the model has no tensor {name} of that type and shape"
            )));
        };
        weights.insert(name, (shape, numbers));
    }
    replace_weights(module, weights)
}

/// As a visitor, collects integer and boolean parameters. As a mapper, puts back those that fit.
#[derive(Default)]
struct Discrete {
    path: Path,
    tensors: Tensors,
}

impl ModuleVisitor for Discrete {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.path.enter(name, container);
    }

    fn exit_module(&mut self, _: &str, container: &str) {
        self.path.exit(container);
    }

    fn visit_int<const D: usize>(&mut self, param: &Param<Tensor<D, Int>>) {
        let integers = Elements::Integers(param.val().into_data().iter().collect());
        self.tensors.insert(self.path.name(), (param.dims().to_vec(), integers));
    }

    fn visit_bool<const D: usize>(&mut self, param: &Param<Tensor<D, Bool>>) {
        let booleans = Elements::Booleans(param.val().into_data().iter().collect());
        self.tensors.insert(self.path.name(), (param.dims().to_vec(), booleans));
    }
}

impl ModuleMapper for Discrete {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.path.enter(name, container);
    }

    fn exit_module(&mut self, _: &str, container: &str) {
        self.path.exit(container);
    }

    fn map_int<const D: usize>(&mut self, param: Param<Tensor<D, Int>>) -> Param<Tensor<D, Int>> {
        let data = match self.tensors.get(&self.path.name()) {
            Some((shape, Elements::Integers(integers))) if *shape == param.dims() => {
                TensorData::new(integers.clone(), param.dims())
            }
            _ => return param,
        };
        self.tensors.remove(&self.path.name());
        param.map(|old| Tensor::from_data(data, (&old.device(), old.dtype())))
    }

    fn map_bool<const D: usize>(
        &mut self,
        param: Param<Tensor<D, Bool>>,
    ) -> Param<Tensor<D, Bool>> {
        let data = match self.tensors.get(&self.path.name()) {
            Some((shape, Elements::Booleans(booleans))) if *shape == param.dims() => {
                TensorData::new(booleans.clone(), param.dims())
            }
            _ => return param,
        };
        self.tensors.remove(&self.path.name());
        param.map(|old| Tensor::from_data(data, &old.device()))
    }
}
