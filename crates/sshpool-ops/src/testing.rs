//! What the workspace's tests and benchmarks need to know of backends. Not a stable interface.
#![allow(deprecated, reason = "Burn marks ndarray and libtorch as deprecated")]

use std::io::Write;
use std::sync::OnceLock;

use burn::tensor::Device;

/// A device of every backend in this build, by name. Says so when one has none.
pub fn devices() -> &'static [(&'static str, Device)] {
    static DEVICES: OnceLock<Vec<(&str, Device)>> = OnceLock::new();
    DEVICES.get_or_init(|| {
        let found: Vec<(&str, Option<Device>)> = vec![
            #[cfg(feature = "flex")]
            ("cpu", Some(Device::flex())),
            #[cfg(feature = "ndarray")]
            ("ndarray", Some(Device::ndarray())),
            #[cfg(feature = "wgpu")]
            ("wgpu", Device::wgpu_options().init().ok()),
            #[cfg(feature = "tch")]
            ("tch", Some(Device::libtorch())),
            #[cfg(feature = "tch")]
            ("tch-cuda", Device::enumerate(burn::tensor::DeviceType::LibTorch).into_vec().pop()),
            #[cfg(feature = "cuda")]
            ("cuda", Device::enumerate(burn::tensor::DeviceType::Cuda).into_vec().pop()),
        ];
        assert!(!found.is_empty(), "no backend is built in: run the tests with `cargo xtask test`");
        found
            .into_iter()
            .filter_map(|(name, device)| Some((name, present(name, device)?)))
            .collect()
    })
}

fn present(name: &str, device: Option<Device>) -> Option<Device> {
    if device.is_none() {
        // Any machine can have a wgpu device, if only in software.
        let is_required = std::env::var_os("SSHPOOL_SKIP_NO_BACKEND").is_some() && name == "wgpu";
        assert!(!is_required, "{name} has no device");
        // Written directly, as the test harness hides what `eprintln!` prints.
        let _ = writeln!(std::io::stderr(), "\nSKIPPED: the {name} backend has no device here");
    }
    device
}

/// Asserts that two lists agree to `tolerance`, relative to the larger of 1 and each value.
#[track_caller]
pub fn assert_close(what: &str, actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len(), "{what}: lengths differ");
    for (at, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance * e.abs().max(1.0), "{what}[{at}] is {a}, not {e}");
    }
}

/// Asserts that `attempt` panics, with `cause` in its message.
#[track_caller]
pub fn assert_panics<T>(cause: &str, attempt: impl FnOnce() -> T) {
    let Err(panic) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)) else {
        panic!("there was no panic about `{cause}`");
    };
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
    assert!(message.contains(cause), "`{message}` does not say `{cause}`");
}
