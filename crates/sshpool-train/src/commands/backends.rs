//! `backends`: what this build can run on.

use anyhow::Result;
use serde_json::json;
use sshpool_fit::BACKENDS;

use crate::output::Destination;

pub fn run(destination: &Destination) -> Result<()> {
    let (mut listed, mut lines) = (Vec::new(), Vec::new());
    for kind in &BACKENDS {
        let devices: Vec<_> = kind.devices().iter().map(|device| kind.describe(device)).collect();
        if !kind.is_built_in() {
            lines.push(format!(
                "{:12}not in this build: add `--features {}`",
                kind.name, kind.feature
            ));
        } else if devices.is_empty() {
            lines.push(format!("{:12}no device: {}", kind.name, kind.advice));
        }
        lines.extend(
            (0..)
                .zip(&devices)
                .map(|(index, device)| format!("{:12}{device}", format!("{}:{index}", kind.name))),
        );
        listed
            .push(json!({ "name": kind.name, "built_in": kind.is_built_in(), "devices": devices }));
    }
    destination.show(&json!({ "backends": listed }), || Ok(lines.join("\n")))
}
