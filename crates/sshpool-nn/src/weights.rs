//! A module's weights by name, such as `levels.0.select.weight`.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Gradients, Tensor};
use sshpool_ops::{constant, values};

use crate::{Error, Result};

/// The shape and the numbers of each named tensor.
pub type Weights = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

#[derive(Default)]
pub(crate) struct Path(Vec<String>);

impl Path {
    /// An enum's variant is no part of a name.
    pub fn enter(&mut self, name: &str, container: &str) {
        self.0.extend((!container.starts_with("Enum")).then(|| name.to_owned()));
    }

    pub fn exit(&mut self, container: &str) {
        self.0.pop_if(|_| !container.starts_with("Enum"));
    }

    pub fn name(&self) -> String {
        self.0.join(".")
    }
}

/// A module's weights; or, given `gradients`, their gradients, with zeros where there is none.
pub fn weights_of(module: &impl Module, gradients: Option<&Gradients>) -> Weights {
    struct Reader<'a>(Path, Weights, Option<&'a Gradients>);

    impl ModuleVisitor for Reader<'_> {
        fn enter_module(&mut self, name: &str, container: &str) {
            self.0.enter(name, container);
        }

        fn exit_module(&mut self, _: &str, container: &str) {
            self.0.exit(container);
        }

        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            let weight = param.val();
            let numbers = match self.2 {
                None => Some(values(&weight)),
                Some(_) if !weight.is_autodiff() => None,
                Some(gradients) => weight.grad(gradients).as_ref().map(values),
            };
            let numbers = numbers.unwrap_or_else(|| vec![0.0; weight.shape().num_elements()]);
            self.1.insert(self.0.name(), (weight.dims().to_vec(), numbers));
        }
    }

    let mut reader = Reader(Path::default(), Weights::new(), gradients);
    module.visit(&mut reader);
    reader.1
}

/// The module with these weights, whose names and shapes must be exactly its own. What was
/// frozen stays frozen.
pub fn replace_weights<M: Module>(module: M, weights: Weights) -> Result<M> {
    struct Writer(Path, Weights, Option<String>);

    impl ModuleMapper for Writer {
        fn enter_module(&mut self, name: &str, container: &str) {
            self.0.enter(name, container);
        }

        fn exit_module(&mut self, _: &str, container: &str) {
            self.0.exit(container);
        }

        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            let (name, shape) = (self.0.name(), param.dims());
            let fault = match self.1.remove(&name) {
                None => format!("the tensor {name} is missing"),
                Some((found, _)) if found != shape => {
                    format!("{name} has shape {found:?}, not {shape:?}")
                }
                Some((_, numbers)) => {
                    return param.map(|old| {
                        let new = constant(numbers, shape, &old.device());
                        match old.is_autodiff() {
                            true => new.autodiff().set_require_grad(old.is_require_grad()),
                            false => new,
                        }
                    });
                }
            };
            self.2.get_or_insert(fault);
            param
        }
    }

    let mut writer = Writer(Path::default(), weights, None);
    let module = module.map(&mut writer);
    let stray = writer.1.keys().next().map(|name| format!("the model has no tensor {name}"));
    writer.2.or(stray).map_or(Ok(module), |fault| Err(Error::Invalid(fault)))
}
