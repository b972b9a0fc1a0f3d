//! Which kernels serve which backend.

use std::cell::Cell;
use std::sync::LazyLock;

use crate::array::Array;
use crate::kernels::Kernels;

thread_local!(static IS_FORBIDDEN: Cell<bool> = const { Cell::new(false) });

/// Runs `work` on Burn's stock operations, as something to check the kernels against.
pub fn without_kernels<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_FORBIDDEN.set(self.0);
        }
    }

    let _restore = Restore(IS_FORBIDDEN.replace(true));
    work()
}

/// The tuned kernels of an array's backend, if it has any and `SSHPOOL_PORTABLE_OPS` is not set.
pub(crate) fn tuned_for(array: &Array) -> Option<&'static dyn Kernels> {
    static PORTABLE: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("SSHPOOL_PORTABLE_OPS").is_some());
    if *PORTABLE || IS_FORBIDDEN.get() {
        return None;
    }
    #[cfg(feature = "gpu")]
    if crate::gpu::holds(array) {
        return Some(&crate::gpu::Gpu);
    }
    array.is_on_host().then_some(&crate::cpu::Cpu)
}
