//! Carries Burn's visitors and mappers through a trait object.
//!
//! Their methods are generic over a tensor's rank, which a trait object's cannot be. So on the
//! network's side a [`Relay`] hides each parameter's type behind [`Any`], and passes its rank as a
//! number. On the caller's side that number picks the type again.

use std::any::Any;

use burn::module::{Flag, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Bool, Int, Tensor};

/// A [`ModuleVisitor`] as a trait object.
pub trait AnyVisitor {
    fn enter(&mut self, name: &str, container: &str);
    fn exit(&mut self, name: &str, container: &str);
    fn flag(&mut self, flag: &Param<Flag>);
    /// `param` holds a tensor of this rank, of floats, integers or booleans.
    fn tensor(&mut self, rank: usize, param: &dyn Any);
}

/// A [`ModuleMapper`] as a trait object.
pub trait AnyMapper {
    fn enter(&mut self, name: &str, container: &str);
    fn exit(&mut self, name: &str, container: &str);
    fn flag(&mut self, flag: Param<Flag>) -> Param<Flag>;
    /// `param` is an `Option` of what [`AnyVisitor::tensor`] gets, to be taken and put back.
    fn tensor(&mut self, rank: usize, param: &mut dyn Any);
}

impl<V: ModuleVisitor> AnyVisitor for V {
    fn enter(&mut self, name: &str, container: &str) {
        self.enter_module(name, container);
    }

    fn exit(&mut self, name: &str, container: &str) {
        self.exit_module(name, container);
    }

    fn flag(&mut self, flag: &Param<Flag>) {
        self.visit_flag(flag);
    }

    fn tensor(&mut self, rank: usize, param: &dyn Any) {
        match rank {
            1 => visit::<1>(self, param),
            2 => visit::<2>(self, param),
            3 => visit::<3>(self, param),
            4 => visit::<4>(self, param),
            5 => visit::<5>(self, param),
            6 => visit::<6>(self, param),
            7 => visit::<7>(self, param),
            8 => visit::<8>(self, param),
            _ => panic!("a parameter has rank {rank}, and the most is 8"),
        }
    }
}

fn visit<const D: usize>(visitor: &mut impl ModuleVisitor, param: &dyn Any) {
    if let Some(floats) = param.downcast_ref::<Param<Tensor<D>>>() {
        visitor.visit_float(floats);
    } else if let Some(integers) = param.downcast_ref::<Param<Tensor<D, Int>>>() {
        visitor.visit_int(integers);
    } else if let Some(booleans) = param.downcast_ref::<Param<Tensor<D, Bool>>>() {
        visitor.visit_bool(booleans);
    }
}

impl<M: ModuleMapper> AnyMapper for M {
    fn enter(&mut self, name: &str, container: &str) {
        self.enter_module(name, container);
    }

    fn exit(&mut self, name: &str, container: &str) {
        self.exit_module(name, container);
    }

    fn flag(&mut self, flag: Param<Flag>) -> Param<Flag> {
        self.map_flag(flag)
    }

    fn tensor(&mut self, rank: usize, param: &mut dyn Any) {
        match rank {
            1 => map::<1>(self, param),
            2 => map::<2>(self, param),
            3 => map::<3>(self, param),
            4 => map::<4>(self, param),
            5 => map::<5>(self, param),
            6 => map::<6>(self, param),
            7 => map::<7>(self, param),
            8 => map::<8>(self, param),
            _ => panic!("a parameter has rank {rank}, and the most is 8"),
        }
    }
}

fn map<const D: usize>(mapper: &mut impl ModuleMapper, param: &mut dyn Any) {
    if let Some(floats) = param.downcast_mut::<Option<Param<Tensor<D>>>>() {
        *floats = floats.take().map(|param| mapper.map_float(param));
    } else if let Some(integers) = param.downcast_mut::<Option<Param<Tensor<D, Int>>>>() {
        *integers = integers.take().map(|param| mapper.map_int(param));
    } else if let Some(booleans) = param.downcast_mut::<Option<Param<Tensor<D, Bool>>>>() {
        *booleans = booleans.take().map(|param| mapper.map_bool(param));
    }
}

/// What the network sees: one of Burn's visitors or mappers, which passes every call on.
pub struct Relay<'a, T: ?Sized>(pub &'a mut T);

impl ModuleVisitor for Relay<'_, dyn AnyVisitor + '_> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.0.enter(name, container);
    }

    fn exit_module(&mut self, name: &str, container: &str) {
        self.0.exit(name, container);
    }

    fn visit_flag(&mut self, flag: &Param<Flag>) {
        self.0.flag(flag);
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.0.tensor(D, param);
    }

    fn visit_int<const D: usize>(&mut self, param: &Param<Tensor<D, Int>>) {
        self.0.tensor(D, param);
    }

    fn visit_bool<const D: usize>(&mut self, param: &Param<Tensor<D, Bool>>) {
        self.0.tensor(D, param);
    }
}

impl ModuleMapper for Relay<'_, dyn AnyMapper + '_> {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.0.enter(name, container);
    }

    fn exit_module(&mut self, name: &str, container: &str) {
        self.0.exit(name, container);
    }

    fn map_flag(&mut self, flag: Param<Flag>) -> Param<Flag> {
        self.0.flag(flag)
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        mapped(self.0, D, param)
    }

    fn map_int<const D: usize>(&mut self, param: Param<Tensor<D, Int>>) -> Param<Tensor<D, Int>> {
        mapped(self.0, D, param)
    }

    fn map_bool<const D: usize>(
        &mut self,
        param: Param<Tensor<D, Bool>>,
    ) -> Param<Tensor<D, Bool>> {
        mapped(self.0, D, param)
    }
}

fn mapped<P: Any>(mapper: &mut dyn AnyMapper, rank: usize, param: P) -> P {
    let mut slot = Some(param);
    mapper.tensor(rank, &mut slot);
    slot.expect("a mapper puts the parameter back")
}
