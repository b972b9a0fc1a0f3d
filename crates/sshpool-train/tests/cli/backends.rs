//! Each backend learns, and a model belongs to none.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Lab, MODEL, assert_close, list, number, numbers};

fn listing(lab: &Lab, name: &str) -> Value {
    let listed = lab.json("backends");
    list(&listed["backends"]).iter().find(|backend| backend["name"] == name).unwrap().clone()
}

/// The test runner would hide what `eprintln!` writes.
fn say_skipped(backend: &str, reason: &str) {
    let line = format!("\nSkipped the backend {backend}: {reason}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

fn check(backend: &str) {
    let lab = Lab::trained();
    let listed = listing(&lab, backend);
    if listed["built_in"] == false {
        let feature = backend.trim_end_matches("-cuda");
        lab.fails(&format!("--backend {backend}"), &[&format!("--features {feature}")]);
        return say_skipped(backend, "it is not in this build");
    }
    if list(&listed["devices"]).is_empty() {
        lab.fails(&format!("--backend {backend}"), &["no device", "--backend cpu"]);
        let is_required =
            std::env::var_os("SSHPOOL_SKIP_NO_BACKEND").is_some() && backend == "wgpu";
        assert!(!is_required, "{backend} has no device, and SSHPOOL_SKIP_NO_BACKEND is set");
        return say_skipped(backend, "it has no device here");
    }

    // Few epochs, since each takes seconds on a software renderer.
    let said = lab.ok(&format!("--backend {backend} --epochs 10 --json"));
    let fit = said.json();
    assert!(list(&listed["devices"]).contains(&fit["device"]), "{}", fit["device"]);
    let is_software = fit["device"].as_str().unwrap().contains("llvmpipe");
    assert_eq!(said.stderr.contains("software"), is_software, "{}", said.stderr);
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
    check_large_graphs(&lab, backend, is_software);
}

/// A path and a star of 70,000 edges, whose readouts and attention are sums of as many terms.
fn check_large_graphs(lab: &Lab, backend: &str, is_software: bool) {
    let graph = |nodes: usize, parent: fn(usize) -> usize| {
        json!({
            "edges": Vec::from_iter((1..nodes).map(|node| [parent(node), node])),
            "node_labels": Vec::from_iter((0..nodes).map(|node| node % 7 % 3)),
            "node_feat": Vec::from_iter((0..nodes).map(|node| [node % 11])),
        })
    };
    lab.write_graphs("large.jsonl", &[graph(70_001, |node| node - 1), graph(70_001, |_| 0)]);
    // A graph's vector shows what a saturated probability would hide.
    let vectors = |backend: &str| {
        let found = lab.json(&format!("embed {MODEL} --dataset large.jsonl --backend {backend}"));
        Vec::from_iter(list(&found["embeddings"]).iter().map(|row| numbers(&row["embedding"])))
    };
    for (found, expected) in vectors(backend).into_iter().zip(vectors("cpu")) {
        // A small entry is a difference of long sums, and carries their rounding. Sums that
        // stopped at 65,535 terms would be off by 6% of the largest.
        let largest = expected.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
        for (found, expected) in found.into_iter().zip(expected) {
            assert!((found - expected).abs() < 5e-3 * largest, "{found}, {expected}");
        }
    }
    if is_software {
        // Its features take more than the 128 MiB that llvmpipe allows in a buffer.
        lab.write_graphs("huge.jsonl", &[graph(750_000, |node| node - 1)]);
        let words = format!("predict {MODEL} --dataset huge.jsonl --backend {backend}");
        lab.fails(&words, &["a buffer of 144 MB", "--backend cpu"]);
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
fn tch_cuda_learns_the_built_in_set_or_says_why_not() {
    check("tch-cuda");
}

#[test]
fn cuda_learns_the_built_in_set_or_says_why_not() {
    check("cuda");
}

#[test]
fn every_device_that_is_listed_passes_its_check() {
    let found = Lab::new().json("backends --check");
    let devices = list(&found["backends"]).iter().flat_map(|backend| list(&backend["devices"]));
    assert!(devices.eq(list(&found["checks"]).iter().map(|check| &check["device"])));
    for check in list(&found["checks"]) {
        assert_eq!(check["passed"], true, "{check}");
        assert_eq!(check["software"], check["device"].as_str().unwrap().contains("llvmpipe"));
        // A device that agreed exactly would have been compared with itself.
        assert!(list(&check["trials"]).iter().any(|trial| number(&trial["difference"]) > 0.0));
    }
}

#[test]
fn the_number_of_threads_changes_no_model_and_no_prediction() {
    let lab = Lab::new();
    let train = "--dataset builtin-far --epochs 1 --set model.width=128 --out run --force";
    let [alone, shared] = [1, 3].map(|threads| {
        lab.ok(&format!("{train} --threads {threads}"));
        let predict = format!("embed {MODEL} --dataset builtin-far --threads {threads}");
        (lab.read(MODEL), lab.ok(&predict).stdout)
    });
    assert!(alone == shared);
    lab.fails(&format!("{train} --threads 0"), &["--threads"]);
}

#[test]
fn a_backend_is_never_replaced_silently() {
    let lab = Lab::new();
    lab.fails("--backend quantum", &["quantum", "cpu, ndarray, wgpu"]);
    lab.fails("--backend cpu:7", &["cpu:7", "cpu:0"]);
    lab.fails("--backend cpu:first", &["a device is a number"]);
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
