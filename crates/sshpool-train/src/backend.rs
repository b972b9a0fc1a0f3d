//! Turns `--backend` into a device. No other file makes one.
#![allow(deprecated, reason = "Burn marks ndarray and libtorch as deprecated")]

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use burn::tensor::Device;
#[cfg(any(feature = "wgpu", feature = "tch", feature = "cuda"))]
use burn::tensor::DeviceType;

/// One of Burn's backends.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    /// The Cargo feature that builds it in.
    pub feature: &'static str,
    /// Lists the devices; `None` if it is not built in.
    devices: Option<fn() -> Vec<Device>>,
    /// What to do when there is no device.
    pub advice: &'static str,
}

macro_rules! kind {
    ($name:literal, $feature:literal, $devices:expr, $advice:expr) => {
        Kind {
            name: $name,
            feature: $feature,
            #[cfg(feature = $feature)]
            devices: Some(|| $devices),
            #[cfg(not(feature = $feature))]
            devices: None,
            advice: $advice,
        }
    };
}

pub static KINDS: [Kind; 6] = [
    Kind { name: "cpu", feature: "", devices: Some(|| vec![Device::flex()]), advice: "" },
    kind!("ndarray", "ndarray", vec![Device::ndarray()], ""),
    kind!(
        "wgpu",
        "wgpu",
        Device::enumerate(DeviceType::Wgpu).into_vec(),
        "install a Vulkan, Metal or DirectX 12 driver (on Debian, libvulkan1 and mesa-vulkan-drivers)"
    ),
    kind!("tch", "tch", vec![Device::libtorch()], ""),
    kind!(
        "tch-cuda",
        "tch",
        Device::enumerate(DeviceType::LibTorch).into_vec(),
        "it needs an NVIDIA GPU, its driver, and a libtorch built with CUDA"
    ),
    kind!(
        "cuda",
        "cuda",
        Device::enumerate(DeviceType::Cuda).into_vec(),
        "it needs an NVIDIA GPU, its driver and the CUDA toolkit"
    ),
];

impl Kind {
    pub fn is_built_in(&self) -> bool {
        self.devices.is_some()
    }

    pub fn devices(&self) -> Vec<Device> {
        self.devices.map_or_else(Vec::new, |list| list())
    }

    /// What a device is, for people.
    pub fn describe(&self, device: &Device) -> String {
        #[cfg(any(feature = "wgpu", feature = "cuda"))]
        if let Some(identity) = device.identity() {
            return identity.name;
        }
        if self.name == "tch-cuda" { format!("{device:?}") } else { "the CPU".into() }
    }
}

/// A backend, and perhaps which of its devices: `wgpu`, `cuda:1`.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    kind: &'static Kind,
    index: Option<usize>,
}

impl Backend {
    /// The device, outside autodiff. Never that of another backend.
    pub fn open(self) -> Result<Device> {
        let Kind { name, feature, advice, .. } = self.kind;
        ensure!(
            self.kind.is_built_in(),
            "the backend {name} is not in this build; build with `--features {feature}`"
        );
        let none =
            || format!("the backend {name} has no device here; {advice}, or use --backend cpu");
        #[cfg(feature = "wgpu")]
        if (*name, self.index) == ("wgpu", None) {
            // wgpu picks its most powerful device.
            return Device::wgpu_options().init().ok().with_context(none);
        }
        let devices = self.kind.devices();
        devices.first().with_context(none)?;
        devices.get(self.index.unwrap_or(0)).cloned().with_context(|| {
            format!("{self} does not exist; the last device is {name}:{}", devices.len() - 1)
        })
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self { kind: &KINDS[0], index: None }
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, index) = text.split_once(':').map_or((text, None), |(name, n)| (name, Some(n)));
        let name = if name == "flex" { "cpu" } else { name };
        let Some(kind) = KINDS.iter().find(|kind| kind.name == name) else {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
            bail!("unknown backend `{name}`; the backends are {}", names.join(", "));
        };
        let index = index.map(str::parse).transpose().ok();
        Ok(Self {
            kind,
            index: index.with_context(|| format!("`{text}`: a device is a number from 0"))?,
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name)?;
        self.index.map_or(Ok(()), |index| write!(f, ":{index}"))
    }
}
