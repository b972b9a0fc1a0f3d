//! Each backend learns, and a model belongs to none.

use std::io::Write;

use serde_json::Value;

use crate::support::{Lab, MODEL, assert_close, list, number};

fn listing(lab: &Lab, name: &str) -> Value {
    let listed = lab.json("backends");
    list(&listed["backends"]).iter().find(|backend| backend["name"] == name).unwrap().clone()
}

fn check(backend: &str) {
    let lab = Lab::trained();
    let listed = listing(&lab, backend);
    if listed["built_in"] == false {
        lab.fails(&format!("--backend {backend}"), &[&format!("--features {backend}")]);
        return;
    }
    if list(&listed["devices"]).is_empty() {
        lab.fails(&format!("--backend {backend}"), &["no device", "--backend cpu"]);
        let is_required = std::env::var_os("SSHPOOL_SKIP_NO_BACKEND").is_some();
        assert!(!is_required, "{backend} has no device, and SSHPOOL_SKIP_NO_BACKEND is set");
        // The test runner would hide what `eprintln!` writes.
        let note = format!("\nSkipped the backend {backend}: it has no device here\n");
        std::io::stderr().write_all(note.as_bytes()).unwrap();
        return;
    }

    let fit = lab.json(&format!("--backend {backend}"));
    assert_eq!([&fit["backend"], &fit["dataset"]], [backend, "builtin"]);
    assert!(number(&fit["test_accuracy"]) >= 0.9, "{backend} scored {}", fit["test_accuracy"]);

    let its_own = fit["model_file"].as_str().unwrap();
    let first_graphs: Vec<_> = (lab.ok("convert --dataset builtin").stdout.lines().take(8))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    lab.write_graphs("few.jsonl", &first_graphs);
    for (model, dataset) in [(its_own, "few.jsonl"), (MODEL, "toy.jsonl")] {
        let here = lab.probabilities(model, &format!("{dataset} --backend {backend}"));
        assert_close(&here, &lab.probabilities(model, dataset));
    }
}

#[test]
fn cpu_learns_the_built_in_set() {
    check("cpu");
}

#[test]
fn ndarray_learns_the_built_in_set_and_swaps_models_with_cpu() {
    check("ndarray");
}

#[test]
fn wgpu_learns_the_built_in_set_and_swaps_models_with_cpu() {
    check("wgpu");
}

#[test]
fn tch_learns_the_built_in_set_or_names_its_feature() {
    check("tch");
}

#[test]
fn a_backend_is_never_replaced_silently() {
    let lab = Lab::new();
    lab.fails("--backend quantum", &["quantum", "cpu, ndarray, wgpu"]);
    lab.fails("--backend cpu:7", &["cpu:7", "cpu:0"]);
    lab.fails("--backend cpu:first", &["a device is a number"]);
    for (name, feature) in [("cuda", "cuda"), ("tch-cuda", "tch")] {
        let listed = listing(&lab, name);
        if list(&listed["devices"]).is_empty() {
            let advice = if listed["built_in"] == true { "no device" } else { feature };
            lab.fails(&format!("--backend {name}"), &[name, advice]);
        }
    }
    assert!(!lab.path("runs").exists());
}

#[test]
fn a_config_may_name_the_backend_and_the_flag_wins() {
    let lab = Lab::new();
    lab.write("mine.toml", "backend = 'cpu:7'");
    let train = "--dataset toy.jsonl --epochs 1 --config mine.toml";
    lab.fails(train, &["cpu:7"]);
    assert_eq!(lab.json(&format!("{train} --backend flex"))["backend"], "cpu");
}
