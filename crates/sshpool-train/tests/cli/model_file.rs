//! A damaged model file gets a message, never a crash.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::every_model::models;
use crate::support::{Lab, MODEL, toy};

const PREDICT: &str = "predict bad.safetensors --dataset toy.jsonl";

/// A safetensors file, and the description that its header holds as text.
#[derive(Clone)]
struct Parts {
    header: Value,
    description: Value,
    tensors: Vec<u8>,
}

impl Parts {
    fn of(bytes: &[u8]) -> Self {
        let (length, rest) = bytes.split_first_chunk().unwrap();
        let (header, tensors) = rest.split_at(u64::from_le_bytes(*length) as usize);
        let header: Value = serde_json::from_slice(header).unwrap();
        let description = header["__metadata__"]["sshpool"].as_str().unwrap().parse().unwrap();
        Self { header, description, tensors: tensors.into() }
    }

    /// The file, after `change`.
    fn with(&self, change: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut parts = self.clone();
        change(&mut parts);
        if let Some(metadata) = parts.header.get_mut("__metadata__") {
            metadata["sshpool"] = parts.description.to_string().into();
        }
        let header = parts.header.to_string();
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &parts.tensors].concat()
    }
}

#[track_caller]
fn refused(lab: &Lab, bytes: &[u8], cause: &str) {
    lab.write("bad.safetensors", bytes);
    assert_eq!(lab.fails(PREDICT, &["bad.safetensors", cause]).stdout, "");
}

#[test]
fn cut_off_or_of_another_kind() {
    let lab = Lab::trained();
    let bytes = lab.read(MODEL);
    for length in [0, 7, 8, 500, bytes.len() / 2, bytes.len() - 1] {
        refused(&lab, &bytes[..length], "cut off");
    }
    refused(&lab, &lab.read("toy.jsonl"), "not a safetensors file");
    let foreign =
        |parts: &mut Parts| drop(parts.header.as_object_mut().unwrap().remove("__metadata__"));
    refused(&lab, &Parts::of(&bytes).with(foreign), "not one that sshpool wrote");
    lab.fails("predict run --dataset toy.jsonl", &["run", "file"]);
}

#[test]
fn a_newer_format_says_so() {
    let lab = Lab::trained();
    let parts = Parts::of(&lab.read(MODEL));
    lab.write("bad.safetensors", parts.with(|_| ()));
    lab.ok(PREDICT);
    let newer = parts.with(|parts| parts.description = json!({ "format_version": 99 }));
    refused(&lab, &newer, "format version 99");
}

#[test]
fn huge_claims_are_refused_before_memory_is_taken() {
    let lab = Lab::trained();
    let (bytes, huge) = (lab.read(MODEL), 1_u64 << 40);
    let parts = Parts::of(&bytes);
    refused(&lab, &[&huge.to_le_bytes(), &bytes[8..]].concat(), "safetensors");
    let shape =
        |parts: &mut Parts| parts.header["backbone.head.output.bias"]["shape"] = json!([huge]);
    refused(&lab, &parts.with(shape), "safetensors");
    for (pointer, value, cause) in [
        ("/model/width", json!(huge), "model.width"),
        ("/model/width", json!(4096), "weights"),
        ("/model/clusters", json!(vec![4096; 17]), "model.clusters"),
        ("/model/layers", json!(64), "weights"),
        ("/shape/node_width", json!(huge), "disagree"),
        ("/shape/classes", json!(huge), "disagree"),
        ("/classes", json!(["ice"]), "disagree"),
        ("/method", json!("future"), "future"),
    ] {
        let claim = |parts: &mut Parts| *parts.description.pointer_mut(pointer).unwrap() = value;
        refused(&lab, &parts.with(claim), cause);
    }
    let nan = |parts: &mut Parts| parts.tensors[..4].copy_from_slice(&f32::NAN.to_le_bytes());
    refused(&lab, &parts.with(nan), "finite");
}

/// The JSON pointer of each value, and of the ends of each list.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "config")
    {
        pointers(inner, format!("{at}/{key}"), found);
    }
    let items = value.as_array().map_or(&[][..], Vec::as_slice);
    for (index, inner) in items.iter().enumerate().filter(|(i, _)| *i == 0 || i + 1 == items.len())
    {
        pointers(inner, format!("{at}/{index}"), found);
    }
    found.push(at);
}

#[test]
fn seeded_mutations_of_every_model_never_crash() {
    let lab = Lab::new();
    lab.write_graphs("few.jsonl", &toy(3));
    let mut state = DefaultHasher::new();
    let mut below = |bound: usize| {
        bound.hash(&mut state);
        state.finish() as usize % bound
    };
    let mut refusals = 0;
    for model in models(&lab) {
        lab.ok(&format!("--dataset toy.jsonl --epochs 1 --model {model} --out run --force"));
        let (parts, mut places) = (Parts::of(&lab.read(MODEL)), Vec::new());
        pointers(&parts.description, String::new(), &mut places);
        for round in 0..24 {
            let mutated = parts.with(|parts| {
                if round % 3 == 0 {
                    let at = below(parts.tensors.len());
                    println!("{model}: byte {at}");
                    return parts.tensors[at] = below(256) as u8;
                }
                let place = &places[below(places.len())];
                let value = parts.description.pointer_mut(place).unwrap();
                *value = match &*value {
                    Value::Bool(flag) => json!(!flag),
                    Value::Number(_) => json!([0, 1, 3, 1 << 40, u64::MAX][below(5)]),
                    Value::Array(items) => json!(items[..below(items.len().max(1))]),
                    _ => json!({}),
                };
                println!("{model}: {place} = {value}");
            });
            lab.write("bad.safetensors", mutated);
            let said = lab.run("predict bad.safetensors --dataset few.jsonl");
            assert!(said.success || said.stderr.contains("error: "));
            assert!(!said.stdout.contains("NaN"));
            refusals += usize::from(!said.success);
        }
    }
    assert!(refusals > 20, "the mutations hardly matter");
}
