//! A checkpoint's file: safetensors of named bytes, with what tells its fit from any other.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sshpool_data::write_atomically;
use sshpool_nn::{AnyNetwork, weights_of};

use crate::config::dotted;
use crate::{Error, Job, Model, Result};

const METADATA_KEY: &str = "sshpool-checkpoint-1";
/// How the names of a finished member's parts begin.
pub const MEMBER: &str = "member ";
const FIRST_WEIGHTS: &str = "its first weights";

/// What a checkpoint holds, by name.
pub type Parts = BTreeMap<String, Vec<u8>>;

/// Where one fit keeps its checkpoint.
#[derive(Clone)]
pub struct CheckpointFile {
    path: PathBuf,
    /// All that decides the fit, under the names that a message gives.
    identity: BTreeMap<String, Value>,
    /// A refit follows, and must not begin with this fit's last epochs if it is resumed.
    pub keeps_the_end: bool,
    /// In an ensemble, the parts of the members that are finished. Every write repeats them.
    pub members: Option<Parts>,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    identity: BTreeMap<String, Value>,
    checksum: String,
}

impl CheckpointFile {
    /// `None` if the job has no checkpoints. A refit, which stops after a chosen epoch, has its own.
    pub fn of(job: &Job, stop_after: Option<usize>) -> Option<Self> {
        let path = job.checkpoint.as_ref()?;
        let split = json!([job.split.train, job.split.valid, job.split.test]).to_string();
        let mut identity = dotted(&json!(job.config));
        identity.extend(dotted(&json!({
            "its data": job.dataset.fingerprint(),
            "its split": format!("{:x}", Sha256::digest(split)),
            "its model": job.method.name(),
            "its seed": job.seed,
            "its kind": [json!(job.watch_test), json!(stop_after)],
        })));
        let path =
            if stop_after.is_some() { path.with_added_extension("refit") } else { path.clone() };
        Some(Self {
            path,
            identity,
            keeps_the_end: job.will_refit && stop_after.is_none(),
            members: None,
        })
    }

    /// For all the members of an ensemble in turn. `start` is the model of `--init`.
    pub fn shared(mut self, start: Option<&Model>) -> Result<Self> {
        if let Some(start) = start {
            self.identity.insert(
                FIRST_WEIGHTS.into(),
                format!("{:x}", Sha256::digest(start.to_bytes()?)).into(),
            );
        }
        let mut finished = self.read()?.unwrap_or_default();
        finished.retain(|name, _| name.starts_with(MEMBER));
        Ok(Self { members: Some(finished), ..self })
    }

    /// The untrained network stands for `--init`, and for the code that built it.
    pub fn starting_from(mut self, network: &AnyNetwork) -> Self {
        if self.members.is_some() {
            return self;
        }
        let mut hash = Sha256::new();
        for (name, (_, numbers)) in weights_of(network, None) {
            hash.update(name);
            hash.update(Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())));
        }
        self.identity.insert(FIRST_WEIGHTS.into(), format!("{:x}", hash.finalize()).into());
        self
    }

    pub fn write(&self, mut parts: Parts) -> Result<()> {
        parts.extend(self.members.clone().unwrap_or_default());
        let parts = &parts;
        let metadata = Metadata { identity: self.identity.clone(), checksum: checksum(parts) };
        let metadata = HashMap::from([(METADATA_KEY.into(), json!(metadata).to_string())]);
        Ok(write_atomically(&self.path, true, |file| {
            let mut views = Vec::new();
            for (name, bytes) in parts {
                let view = TensorView::new(Dtype::U8, vec![bytes.len()], bytes);
                views.push((name, view.map_err(io::Error::other)?));
            }
            file.write_all(
                &safetensors::serialize(views, Some(metadata)).map_err(io::Error::other)?,
            )
        })?)
    }

    /// `None` if there is no checkpoint yet.
    pub fn read(&self) -> Result<Option<Parts>> {
        let bytes = match std::fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| self.fault(cause))?,
        };
        let damaged = || self.fault("the checkpoint is damaged, or is of another version");
        let (Metadata { identity, .. }, parts) = decode(&bytes).ok_or_else(damaged)?;
        let keys = BTreeSet::from_iter(identity.keys().chain(self.identity.keys()));
        let differing = keys.into_iter().filter(|&key| identity.get(key) != self.identity.get(key));
        let mut differing: Vec<&str> = differing.map(String::as_str).collect();
        // Most other differences change the weights too.
        if differing.len() > 1 {
            differing.retain(|key| *key != FIRST_WEIGHTS);
        }
        if differing.is_empty() {
            return Ok(Some(parts));
        }
        let differing = differing.join(", ");
        Err(self.fault(format!("the checkpoint is of another fit, which differs in {differing}")))
    }

    pub fn fault(&self, cause: impl Display) -> Error {
        Error::Checkpoint { path: self.path.clone(), cause: cause.to_string() }
    }
}

fn decode(bytes: &[u8]) -> Option<(Metadata, Parts)> {
    let (_, header) = SafeTensors::read_metadata(bytes).ok()?;
    let metadata: Metadata =
        serde_json::from_str(header.metadata().as_ref()?.get(METADATA_KEY)?).ok()?;
    let file = SafeTensors::deserialize(bytes).ok()?;
    let parts = file.iter().map(|(name, view)| (name.into(), view.data().into())).collect();
    (checksum(&parts) == metadata.checksum).then_some((metadata, parts))
}

fn checksum(parts: &Parts) -> String {
    let mut hash = Sha256::new();
    for (name, bytes) in parts {
        hash.update(name);
        hash.update(bytes);
    }
    format!("{:x}", hash.finalize())
}
