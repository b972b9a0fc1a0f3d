//! Counts what goes between the host and a device. Not a stable interface.
//!
//! The counts are of the whole process, so nothing else may use a device meanwhile.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

static UPLOADS: AtomicUsize = AtomicUsize::new(0);
static READ_BACKS: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn count_upload() {
    UPLOADS.fetch_add(1, Relaxed);
}

pub(crate) fn count_read_back() {
    READ_BACKS.fetch_add(1, Relaxed);
}

fn read_backs() -> usize {
    READ_BACKS.load(Relaxed)
}

/// What some work cost.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// By kernel: ours and Burn's own, as CubeCL reports them.
    pub launches: BTreeMap<&'static str, usize>,
    /// Copies to the device.
    pub uploads: usize,
    /// Waits for a result.
    pub read_backs: usize,
}

#[derive(Default)]
struct Launches(Mutex<BTreeMap<&'static str, usize>>);

#[cfg(feature = "gpu")]
impl cubecl::logging::LaunchObserver for Launches {
    fn launched(&self, kernel: &'static str) {
        *self.0.lock().expect("counting does not panic").entry(kernel).or_default() += 1;
    }
}

impl Traffic {
    /// Runs `work`, and counts.
    pub fn of(work: impl FnOnce()) -> Self {
        let (launches, before) =
            (Arc::new(Launches::default()), [UPLOADS.load(Relaxed), read_backs()]);
        #[cfg(feature = "gpu")]
        let _observation = cubecl::logging::LaunchObservation::new(launches.clone());
        work();
        let launches = launches.0.lock().expect("counting does not panic").clone();
        let (uploads, read_backs) = (UPLOADS.load(Relaxed) - before[0], read_backs() - before[1]);
        Self { launches, uploads, read_backs }
    }
}
