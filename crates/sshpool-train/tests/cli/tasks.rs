//! Regression and multilabel tasks, through every command.

use serde_json::{Value, json};

use crate::every_model::models;
use crate::support::{Lab, MODEL, assert_holds, list, number, rows, toy};

const QUICK: &str =
    "--epochs 25 --set model.width=24 --set train.batch_size=8 --set train.learning_rate=0.01";

/// The graphs of [`toy`], with a fixed split and targets from each one's class and size.
fn with_targets(y: impl Fn(usize, f64, f64) -> Value) -> Vec<Value> {
    let mut graphs = toy(80);
    for (position, graph) in graphs.iter_mut().enumerate() {
        graph["y"] = y(position, (position % 2) as f64, list(&graph["node_labels"]).len() as f64);
        graph["split"] = ["train", "train", "train", "valid", "test"][position / 16].into();
    }
    graphs
}

/// Two targets, a billion times apart in size. The second has blanks.
fn numbers() -> Vec<Value> {
    with_targets(|at, class, size| {
        json!([1e-3 * (class + 0.5), (at % 5 > 0).then_some(1e6 * (3.0 * class + 0.1 * size))])
    })
}

/// The third target is never 1 among the test graphs.
fn labels() -> Vec<Value> {
    with_targets(|at, class, _| {
        json!([class, (at % 5 > 0).then_some(1.0 - class), u8::from(at % 40 == 9)])
    })
}

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write_graphs("numbers.jsonl", &numbers());
    lab.write_graphs("labels.jsonl", &labels());
    lab
}

fn column(table: &[Vec<String>], name: &str) -> Vec<f64> {
    let at = table[0].iter().position(|own| own == name).unwrap();
    table[1..].iter().map(|row| row[at].parse().unwrap()).collect()
}

#[test]
fn every_model_learns_numbers_in_their_own_units() {
    let lab = lab();
    for model in models(&lab) {
        let fit =
            lab.json(&format!("--dataset numbers.jsonl --model {model} {QUICK} --out run --force"));
        assert_eq!((&fit["task"], &fit["metric"]), (&json!("regression"), &json!("r2")));
        let targets = list(&fit["test"]["targets"]);
        assert!(targets.iter().all(|target| number(&target["r2"]) > 0.6), "{model}: {targets:?}");
        assert_eq!([&targets[0]["graphs"], &targets[1]["graphs"]], [16, 13]);
        assert!(
            number(&fit["test_baseline"]["r2"]) <= 1e-6 && fit["test"].get("accuracy").is_none()
        );

        // The saved file is the model that was tested.
        let table = rows(&lab.ok(&format!("predict {MODEL} --dataset numbers.jsonl")).stdout);
        assert_eq!(table[0], ["graph", "prediction_0", "prediction_1"]);
        let found = column(&table, "prediction_0");
        let error = |graph: usize| (found[graph] - 1e-3 * ((graph % 2) as f64 + 0.5)).abs() / 16.0;
        let mae: f64 = (64..80).map(error).sum();
        assert!((mae - number(&targets[0]["mae"])).abs() < 1e-8, "{model}: {mae}");
    }
}

#[test]
fn every_model_learns_labels_and_says_which_it_cannot_score() {
    let lab = lab();
    for model in models(&lab) {
        let said = lab.ok(&format!(
            "--dataset labels.jsonl --model {model} {QUICK} --out run --force --json"
        ));
        said.mentions(&["task: multilabel", "test graphs have one value or none of `2`"]);
        let fit = said.json();
        assert!(
            number(&fit["test"]["auc"]) > 0.95 && number(&fit["test"]["ap"]) > 0.9,
            "{model}: {fit}"
        );
        assert_eq!(fit["test_baseline"]["auc"], 0.5);
        let table = rows(&lab.ok(&format!("predict {MODEL} --dataset labels.jsonl")).stdout);
        assert_eq!(table[0], ["graph", "p_0", "p_1", "p_2"]);
        assert!(column(&table, "p_2").iter().all(|share| (0.0..=1.0).contains(share)));
    }
}

#[test]
fn the_test_targets_choose_nothing() {
    let lab = lab();
    let mut changed = numbers();
    changed[64..].iter_mut().for_each(|graph| graph["y"] = json!([9e9, null]));
    lab.write_graphs("changed.jsonl", &changed);
    for model in ["sshpool", "wlsk", "auto"] {
        let saved = |name: &str| {
            lab.ok(&format!("--dataset {name}.jsonl --model {model} --epochs 3 --out run --force"));
            lab.read(MODEL)
        };
        assert!(saved("numbers") == saved("changed"), "{model}");
    }
}

#[test]
fn each_loss_gives_its_own_model() {
    let lab = lab();
    let mut errors = Vec::new();
    for loss in ["squared", "absolute", "huber"] {
        let options = format!("--target 0 --set train.loss={loss} {QUICK} --out run --force");
        let fit = lab.json(&format!("--dataset numbers.jsonl {options}"));
        assert!(number(&fit["test"]["r2"]) > 0.8 && fit["metric"] == "rmse", "{loss}: {fit}");
        assert!(!errors.contains(&fit["test"]["rmse"]));
        errors.push(fit["test"]["rmse"].clone());
    }
    let predict = format!("predict {MODEL} --dataset numbers.jsonl");
    assert!(lab.json(&predict)["predictions"][0]["prediction"].is_number());
    let said = lab.ok(&predict);
    assert_eq!(rows(&said.stdout)[0], ["graph", "prediction"]);
    said.mentions(&["of the 80 labelled graphs", "new to it: RMSE"]);
}

#[test]
fn a_model_of_numbers_refits_trains_on_resumes_and_explains() {
    let lab = lab();
    let train = "--dataset numbers.jsonl --epochs 2 --force";
    lab.ok(&format!("{train} --model wlsk --refit --out run"));
    lab.ok(&format!("{train} --refit --set train.checkpoint_seconds=0 --out run"));
    lab.ok(&format!("{train} --init {MODEL} --out more"));
    lab.fails(&format!("--dataset toy.jsonl --init {MODEL} --out classes"), &["multiclass"]);
    let explain = format!("explain {MODEL} --dataset numbers.jsonl");
    assert_eq!(lab.json(&explain)["targets"][0]["measured"], 5e-4);
    assert_holds(&lab.ok(&explain).stdout, &["<th>Target</th>", "0.0005"]);
    lab.ok(&format!("predict {MODEL} --dataset toy.jsonl")).mentions(&["`ice`", "not measured"]);
    assert_holds(
        &lab.ok("inspect --dataset labels.jsonl").stdout,
        &["multilabel", "`1`: 64 measured"],
    );
}

#[test]
fn a_metric_must_suit_the_task_and_the_loss_stands_in_where_it_is_undefined() {
    let lab = lab();
    lab.fails("--dataset numbers.jsonl --metric auc", &["auc", "regression", "rmse"]);
    lab.fails("cv --dataset toy.jsonl --metric r2", &["toy", "r2", "multiclass"]);
    lab.write_fold("fold.json", [0..40, 40..41, 50..60]);
    let said =
        lab.ok("--dataset toy.jsonl --metric auc --splits fold.json --epochs 2 --out run --json");
    said.mentions(&["the loss chooses"]);
    assert_eq!(said.json()["metric"], "loss");
}

#[test]
fn one_study_mixes_tasks_with_a_grid_and_another_tools_predictions() {
    let lab = lab();
    lab.write("study.toml", "[study]\ngrid = { 'train.learning_rate' = [1e-6, 0.01] }");
    let cv = "cv --config study.toml --dataset numbers.jsonl,labels.jsonl,toy.jsonl --model gin,wlsk \
              --folds 3 --epochs 8 --set train.batch_size=8 --out study";
    let study = lab.json(cv);
    let results = list(&study["results"]);
    let metrics = Vec::from_iter(results.iter().map(|cell| cell["metric"].as_str().unwrap()));
    assert_eq!(metrics, ["r2", "r2", "auc", "auc", "accuracy", "accuracy"]);
    let gin = &results[0];
    assert!(["rmse", "mae", "r2"].iter().all(|key| gin["means"][key].is_number()));
    assert!(number(&gin["means"]["rmse"]) < number(&gin["baseline"]["rmse"]));
    assert_eq!(gin["chosen"], json!([{ "settings": { "train.learning_rate": 0.01 }, "folds": 3 }]));
    assert!(results[2]["means"]["ap"].is_number() && results[2]["targets"][2]["folds"] == 2);
    assert_eq!(list(&study["comparisons"]).len(), 3);
    assert_eq!(lab.json(&format!("{cv} --dry-run"))["to_run"], 0);

    let text = lab.ok("report study").stdout;
    assert_holds(
        &text,
        &["numbers, R²", "labels, ROC AUC (%)", "(baseline)", "By target", "2 of 3"],
    );
    assert_holds(&lab.ok("report study --format csv").stdout, &["rmse_std_error"]);
    for format in ["html", "latex", "markdown", "scores", "svg"] {
        lab.ok(&format!("report study --format {format}"));
    }
    // The lower error has the better rank.
    let by_error = lab.ok("report study --metric rmse --json");
    by_error.mentions(&["toy shows accuracy"]);
    let by_error = by_error.json();
    let difference = number(&gin["means"]["rmse"]) - number(&results[1]["means"]["rmse"]);
    assert!((number(&by_error["comparisons"][0]["difference"]) - difference).abs() < 1e-3);

    let again = lab.json("report study --with study/predictions.csv");
    for own in results {
        let name = format!("{} (external)", own["model"].as_str().unwrap());
        let is_copy = |cell: &&Value| cell["dataset"] == own["dataset"] && cell["model"] == name;
        assert_eq!(list(&again["results"]).iter().find(is_copy).unwrap()["means"], own["means"]);
    }
}

#[test]
fn the_datas_own_split_is_repeated_with_other_seeds() {
    let lab = lab();
    let study = lab.json(
        "cv --dataset numbers.jsonl --target 0 --own-split --repeats 2 --epochs 2 --out study",
    );
    assert_eq!(study["results"][0]["std_error_over"], "2 seeds on one fixed split");
    let table = rows(&lab.text("study/predictions.csv"));
    assert_eq!(table[0], ["dataset", "model", "repeat", "fold", "graph", "prediction"]);
    assert_eq!([&table[1][4], &table[17][4]], ["g64", "g64"]);
    assert!(table.len() == 33 && table[1][5] != table[17][5]);
    lab.fails("cv --dataset toy.jsonl --own-split", &["no split of its own"]);
}
