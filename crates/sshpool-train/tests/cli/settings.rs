//! Each method and data set gets its own settings, and none is ignored in silence.

use serde_json::json;
use sshpool_fit::{Dataset, Fit};

use crate::every_model::models;
use crate::support::{Lab, MODEL, assert_holds, list, toy};

const GRID: &str = "[study.grid]\n'model.ratio' = [0.25, 0.5, 0.75]";

#[test]
fn the_library_and_the_command_line_fit_the_same_model() {
    let lab = Lab::new();
    lab.ok("--dataset toy.jsonl --config paper --epochs 2 --seed 5 --set model.width=7 --out run");
    let fit = Fit::new("sshpool").epochs(2).seed(5).set("model.width", 7).config("paper").unwrap();
    let fitted = fit.run(&Dataset::read(lab.path("toy.jsonl")).unwrap()).unwrap();
    assert!(fitted.model.to_bytes().unwrap() == lab.read(MODEL));
}

#[test]
fn a_key_that_no_model_reads_is_a_warning() {
    let lab = Lab::new();
    lab.write("grid.toml", GRID);
    lab.write(
        "variant.toml",
        "[study.variants.thin]\nmodel = 'gin'\nset = { 'model.ratio' = 0.1 }",
    );
    let cases = [
        ("train --model gin --set model.ratio=0.1", true),
        ("train --model topk --set model.ratio=0.1", false),
        ("train --model gin --config paper", false),
        ("cv --dry-run --model gin,sshpool --set model.ratio=0.1", true),
        ("cv --dry-run --model gin,topk --set model.ratio=0.1", false),
        ("cv --dry-run --model gin --config grid.toml", true),
        ("cv --dry-run --model gin,topk --config grid.toml", false),
        ("cv --dry-run --model thin,topk --config variant.toml", true),
    ];
    for (words, warns) in cases {
        let stderr = lab.ok(&format!("{words} --dataset toy.jsonl --epochs 1")).stderr;
        assert_eq!(stderr.contains("warning: model.ratio "), warns, "{words}: {stderr}");
        assert_eq!(stderr.matches("warning").count(), usize::from(warns), "{words}: {stderr}");
    }
}

#[test]
fn a_grid_is_one_fit_for_a_model_that_does_not_read_its_key() {
    let lab = Lab::new();
    lab.write("grid.toml", format!("{GRID}\n'train.epochs' = [1, 2]"));
    let cv =
        "cv --dataset toy.jsonl --config grid.toml --model gin,topk,wlsk --folds 2 --out study";
    let plan = lab.json(&format!("{cv} --dry-run"));
    assert_eq!(
        Vec::from_iter(list(&plan["cells"]).iter().map(|cell| &cell["candidates"])),
        [2, 6, 1]
    );
    lab.ok(cv);
    assert_eq!(lab.json(&format!("{cv} --dry-run"))["to_run"], 0);

    lab.write("grid.toml", "[study.grid]\nmodel = [{ ratio = 0.25 }, { ratio = 0.75 }]");
    let plan = lab.json("cv --dataset toy.jsonl --config grid.toml --model gin,topk --dry-run");
    assert_eq!(Vec::from_iter(list(&plan["cells"]).iter().map(|cell| &cell["candidates"])), [1, 2]);

    lab.write("grid.toml", "[study.grid]\n'model.ratio' = [0.5, 7]");
    lab.fails("cv --dataset toy.jsonl --config grid.toml --model gin", &["model.ratio", "7"]);
}

#[test]
fn help_and_preset_show_what_each_model_reads() {
    let lab = Lab::new();
    let help = lab.ok("train --help").stdout;
    for model in models(&lab) {
        let line = help.lines().find(|line| line.starts_with(&format!("  {model} "))).unwrap();
        assert_eq!(
            line.contains("ratio,") || line.ends_with("ratio"),
            ["topk", "asapool"].contains(&&*model) || model.starts_with("stack-"),
            "{line}"
        );

        lab.ok(&format!("preset paper --model {model} --out own.toml --force"));
        let train = |config| {
            let said = lab.ok(&format!(
                "--dataset toy.jsonl --model {model} --config {config} --epochs 1 --json"
            ));
            assert_eq!(
                said.stderr.contains("warning"),
                ["wlsk", "forest"].contains(&&*model),
                "{}",
                said.stderr
            );
            said.json()["valid"].take()
        };
        assert_eq!(train("own.toml"), train("paper"), "{model}");
    }
    assert_eq!(
        lab.json("preset --model gin")["model"],
        json!({ "width": 32, "layers": 3, "dropout": 0.2 })
    );
    assert_eq!(
        lab.json("preset --model wlsk")["train"],
        json!({ "calibrate": true, "class_weights": false, "metric": "accuracy" })
    );
}

/// `other.jsonl` has its class under `kind`, and settings and folds of its own.
fn two_data_sets() -> Lab {
    let (lab, mut graphs) = (Lab::new(), toy(40));
    graphs.iter_mut().for_each(|graph| graph["kind"] = graph["y"].take());
    lab.write_graphs("other.jsonl", &graphs);
    lab.write_fold("fold.json", [0..20, 20..30, 30..40]);
    lab.write(
        "two.toml",
        "[study]\nfolds = 2\nmodels = ['gin']\n[study.grid]\n'model.layers' = [1, 2]\n[train]\nepochs = 1\n\
         [datasets.other]\ndata.target = 'kind'\ntrain.epochs = 3\nstudy = { metric = 'auc', splits = 'fold.json' }",
    );
    lab
}

#[test]
fn a_data_set_has_its_own_settings_metric_and_split() {
    let lab = two_data_sets();
    let cv = "cv --config two.toml --out study --dataset";
    let study = lab.json(&format!("{cv} toy.jsonl,other.jsonl"));
    let cells = list(&study["results"]);
    assert_eq!([&cells[0]["fits"], &cells[1]["fits"]], [2, 1]);
    assert_eq!([&cells[0]["best_epoch"], &cells[1]["best_epoch"]], [1.0, 3.0]);
    assert_holds(&lab.ok("report study").stdout, &["validation accuracy", "validation auc"]);

    // A run of one data set leaves what the folder holds of the other.
    lab.ok(&format!("{cv} toy.jsonl")).mentions(&["datasets.other has no effect"]);
    assert_eq!(lab.json("report study")["results"], study["results"]);
    assert_eq!(lab.json(&format!("{cv} other.jsonl --dry-run"))["to_run"], 0);
    let changed = format!("{cv} toy.jsonl,other.jsonl --set datasets.other.train.epochs=2");
    lab.fails(&changed, &["on other", "train.epochs was 3, now 2"]);
    assert_eq!(lab.json(&format!("{changed} --force --dry-run"))["to_run"], 2);
}

#[test]
fn train_and_inspect_read_a_data_sets_own_settings_too() {
    let lab = two_data_sets();
    lab.write(
        "two.toml",
        lab.text("two.toml").replace("[study.grid]\n'model.layers' = [1, 2]\n", ""),
    );
    let fit = lab.json("--config two.toml --dataset other.jsonl");
    assert_eq!(fit["graphs"], json!({ "train": 20, "valid": 10, "test": 10 }));
    assert_eq!((&fit["metric"], list(&fit["epochs"]).len()), (&json!("auc"), 3));
    assert_eq!(
        lab.json("inspect --config two.toml --dataset other.jsonl")["classes"],
        json!(["ice", "tea"])
    );
    lab.fails("--set datasets.other.study.repeats=2", &["repeats", "folds"]);
}

#[test]
fn a_projection_has_its_own_keys_and_is_the_first_default() {
    let lab = Lab::new();
    let train = |options: &str| {
        let said = lab.ok(&format!("--dataset toy.jsonl --epochs 2 --json {options}"));
        (said.json()["valid"].take(), said.stderr)
    };
    let (first, _) = train("--config default-1");
    assert_eq!(train("--set model.clusters=[8,8,8] --set train.calibrate=false").0, first);
    let (contracted, warning) = train("--set model.centre=false --set train.calibrate=false");
    assert_ne!(contracted, first);
    assert_holds(&warning, &["model.centre has no effect", "model.select = \"contraction\""]);

    let fits = |grid: &str| {
        lab.write("grid.toml", format!("[study.grid]\n{grid}"));
        lab.json("cv --dataset toy.jsonl --config grid.toml --folds 2 --dry-run")["fits"].take()
    };
    let centre = "'model.centre' = [true, false]";
    assert_eq!([fits(centre), fits("'model.levels' = [1, 2]")], [2, 4]);
    assert_eq!(fits(&format!("{centre}\n'model.clusters' = [[4]]")), 4);
    assert_eq!(fits("'model.levels' = [1, 2]\n'model.clusters' = [[2], [4]]"), 4);
}

#[test]
fn a_printed_preset_means_the_same_on_data_of_any_kind() {
    let lab = Lab::with_examples();
    lab.ok("preset default --out own.toml");
    for data in ["examples/scans", "examples/molecules.csv", "toy.jsonl"] {
        let resolved = |config: &str| {
            lab.ok(&format!("--dataset {data} --config {config} --epochs 1 --out run --force"));
            lab.text("run/config.toml").parse::<toml::Table>().unwrap()["model"].clone()
        };
        assert_eq!(resolved("own.toml"), resolved("default"), "{data}");
    }
}
