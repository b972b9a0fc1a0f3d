//! Which kernels serve which backend.

use std::sync::LazyLock;

use crate::array::Array;
use crate::kernels::Kernels;

/// The tuned kernels of an array's backend, if it has any and `SSHPOOL_PORTABLE_OPS` is not set.
pub(crate) fn tuned_for(array: &Array) -> Option<&'static dyn Kernels> {
    static PORTABLE: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("SSHPOOL_PORTABLE_OPS").is_some());
    if *PORTABLE {
        return None;
    }
    #[cfg(feature = "gpu")]
    if crate::gpu::holds(array) {
        return Some(&crate::gpu::Gpu);
    }
    array.is_on_host().then_some(&crate::cpu::Cpu)
}
