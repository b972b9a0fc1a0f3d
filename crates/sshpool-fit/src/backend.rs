//! Turns a backend's name into a device. No other file makes one.
#![allow(deprecated, reason = "Burn marks ndarray and libtorch as deprecated")]

use std::fmt;
use std::str::FromStr;

use burn::tensor::Device;
#[cfg(any(feature = "wgpu", feature = "tch", feature = "cuda"))]
use burn::tensor::DeviceType;

use crate::error::require;
use crate::{Error, Result};

/// The number of cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// One of Burn's backends.
#[derive(Debug)]
pub struct BackendKind {
    /// The name that `--backend` takes.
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
        BackendKind {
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

/// Every backend, built in or not.
pub static BACKENDS: [BackendKind; 6] = [
    BackendKind { name: "cpu", feature: "", devices: Some(|| vec![Device::flex()]), advice: "" },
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

impl BackendKind {
    /// Whether this build has it.
    pub fn is_built_in(&self) -> bool {
        self.devices.is_some()
    }

    /// Its devices on this machine.
    pub fn devices(&self) -> Vec<Device> {
        self.devices.map_or_else(Vec::new, |list| list())
    }

    /// What is behind one of its devices.
    pub fn adapter(&self, device: &Device) -> Adapter {
        const IN_SOFTWARE: [&str; 5] =
            ["llvmpipe", "lavapipe", "softpipe", "swiftshader", "basic render"];
        let name = self.describe(device);
        let is_software = IN_SOFTWARE.iter().any(|word| name.to_lowercase().contains(word));
        Adapter { name, is_software }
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

/// The hardware behind a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// As its driver gives it, or `the CPU`.
    pub name: String,
    /// It only imitates a GPU, on the CPU.
    pub is_software: bool,
}

impl Adapter {
    /// What to tell a user who may believe that this is a GPU.
    pub fn warning(&self) -> Option<String> {
        let advice = "--backend cpu is far faster; for a real GPU, install its Vulkan driver";
        self.is_software
            .then(|| format!("{} is a software renderer, and no GPU: {advice}", self.name))
    }
}

/// A backend, and perhaps which of its devices: `wgpu`, `cuda:1`. The default is `cpu`.
///
/// ```
/// let device = "cpu".parse::<sshpool_fit::Backend>()?.open()?;
/// # Ok::<(), sshpool_fit::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    kind: &'static BackendKind,
    index: Option<usize>,
}

impl Backend {
    /// Each device of each backend in this build.
    pub fn all() -> Vec<Self> {
        let of_kind = |kind: &'static BackendKind| {
            (0..kind.devices().len()).map(move |index| Self { kind, index: Some(index) })
        };
        BACKENDS.iter().flat_map(of_kind).collect()
    }

    /// Its name, without the device's number.
    pub fn name(self) -> &'static str {
        self.kind.name
    }

    /// What is behind the device that [`Self::open`] gave.
    pub fn adapter(self, device: &Device) -> Adapter {
        self.kind.adapter(device)
    }

    /// The device, outside autodiff. Never that of another backend.
    pub fn open(self) -> Result<Device> {
        let BackendKind { name, feature, advice, .. } = self.kind;
        require!(
            Backend,
            self.kind.is_built_in(),
            "the backend {name} is not in this build; build with `--features {feature}`"
        );
        let devices = match (*name, self.index) {
            #[cfg(feature = "wgpu")]
            ("wgpu", None) => Vec::from_iter(strongest_wgpu_device()),
            _ => self.kind.devices(),
        };
        require!(
            Backend,
            !devices.is_empty(),
            "the backend {name} has no device here; {advice}, or use --backend cpu"
        );
        let (index, last) = (self.index.unwrap_or(0), devices.len() - 1);
        require!(Backend, index <= last, "{self} does not exist; the last device is {name}:{last}");
        Ok(devices[index].clone())
    }
}

#[cfg(feature = "wgpu")]
fn strongest_wgpu_device() -> Option<Device> {
    use burn::tensor::DeviceKind;
    use burn::tensor::wgpu::WgpuInitError;

    match Device::wgpu_options().init() {
        // It can be set up only once in a process, and an earlier fit or the caller has done that.
        Err(WgpuInitError::Registration { .. }) => Some(Device::wgpu(DeviceKind::DefaultDevice)),
        opened => opened.ok(),
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self { kind: &BACKENDS[0], index: None }
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, index) = text.split_once(':').map_or((text, None), |(name, n)| (name, Some(n)));
        let name = if name == "flex" { "cpu" } else { name };
        let Some(kind) = BACKENDS.iter().find(|kind| kind.name == name) else {
            let names: Vec<_> = BACKENDS.iter().map(|kind| kind.name).collect();
            let names = names.join(", ");
            return Err(Error::Backend(format!(
                "unknown backend `{name}`; the backends are {names}"
            )));
        };
        match index.map(str::parse).transpose() {
            Ok(index) => Ok(Self { kind, index }),
            Err(_) => Err(Error::Backend(format!("`{text}`: a device is a number from 0"))),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name)?;
        self.index.map_or(Ok(()), |index| write!(f, ":{index}"))
    }
}
