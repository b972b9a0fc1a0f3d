//! A device that fails in the middle of an operation, which has no way to return an error.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use burn::tensor::ExecutionError;

thread_local!(static IS_CAUGHT: Cell<bool> = const { Cell::new(false) });

/// A GPU was lost, ran out of memory, or cannot hold a buffer. Its message says what to do.
#[derive(Clone, Debug)]
pub struct DeviceFault(String);

impl fmt::Display for DeviceFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DeviceFault {}

/// Runs `work`, and returns the fault that ended it, if any. Outside this, a fault is a panic.
pub fn catch_device_fault<T>(work: impl FnOnce() -> T) -> Result<T, DeviceFault> {
    let was_caught = IS_CAUGHT.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CAUGHT.set(was_caught);
    outcome.map_err(|panic| *panic.downcast().unwrap_or_else(|other| resume_unwind(other)))
}

const SMALLER: &str = "lower train.batch_nodes, train.batch_edges or model.width";

/// `what` is beyond what the device can do.
#[cfg(feature = "gpu")]
pub(crate) fn too_large(what: String) -> ! {
    raise(DeviceFault(format!(
        "{what}; {SMALLER}, or use --backend cpu if one graph is that large"
    )))
}

/// The device gave an error in place of a result.
pub(crate) fn failed(cause: impl fmt::Display) -> ! {
    raise(DeviceFault::caused_by(cause))
}

impl DeviceFault {
    fn caused_by(cause: impl fmt::Display) -> Self {
        let cause = cause.to_string();
        let words = cause.split("Backtrace").next().unwrap_or_default().split_whitespace();
        Self(format!(
            "the device failed: {}. If it ran out of memory, {SMALLER}. If it was lost, run again \
             with --resume, on it or with --backend cpu",
            Vec::from_iter(words).join(" ")
        ))
    }
}

impl From<ExecutionError> for DeviceFault {
    fn from(cause: ExecutionError) -> Self {
        Self::caused_by(cause)
    }
}

fn raise(fault: DeviceFault) -> ! {
    // Unlike a panic, this prints nothing on its way.
    if IS_CAUGHT.get() { resume_unwind(Box::new(fault)) } else { panic!("{fault}") }
}

#[test]
fn a_fault_is_an_error_where_it_is_caught_and_other_panics_pass() {
    use crate::testing::assert_panics;

    let fault = catch_device_fault(|| failed("it was\n  lost\nBacktrace:\n0: main")).unwrap_err();
    assert!(fault.to_string().starts_with("the device failed: it was lost. If"), "{fault}");
    assert_panics("--resume", || failed("lost"));
    assert_panics("a bug", || catch_device_fault(|| panic!("a bug")));
}
