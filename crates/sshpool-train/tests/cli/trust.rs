//! Confidence, spread and reasons, as the commands show them.

use serde_json::json;

use crate::support::{Lab, MODEL, assert_holds, list, number, numbers, rows, toy};

#[test]
fn each_task_has_its_columns() {
    let lab = Lab::new();
    let cases = [
        (json!(["ice", "tea"]), "prediction,p_ice,p_tea,spread,set"),
        (json!([0.5, 2.5]), "prediction,spread,low,high"),
        (json!([[0, 1], [1, 0]]), "p_0,p_1,spread_0,spread_1,set_0,set_1"),
        (
            json!([[0.5, 1], [2, 3]]),
            "prediction_0,prediction_1,spread_0,spread_1,low_0,low_1,high_0,high_1",
        ),
    ];
    for (targets, columns) in cases {
        let mut graphs = toy(120);
        graphs.iter_mut().enumerate().for_each(|(at, graph)| graph["y"] = targets[at % 2].clone());
        lab.write_graphs("task.jsonl", &graphs);
        lab.ok("--dataset task.jsonl --ensemble 2 --epochs 2 --out run --force");
        let table =
            rows(&lab.ok(&format!("predict {MODEL} --dataset task.jsonl --confidence 0.9")).stdout);
        assert_eq!(table[0].join(","), format!("graph,{columns},unfamiliar"));
        assert!(table.len() == 121 && table.iter().flatten().all(|cell| !cell.is_empty()));
    }
}

#[test]
fn a_level_that_too_few_graphs_cannot_back_rules_nothing_out_and_says_so() {
    let (lab, predict) =
        (Lab::trained(), format!("predict {MODEL} --dataset toy.jsonl --confidence"));
    let said = lab.ok(&format!("{predict} 0.99 --json"));
    said.mentions(&["needs 99 validation graphs"]);
    assert!(
        list(&said.json()["predictions"]).iter().all(|row| row["set"] == json!(["ice", "tea"]))
    );
    for level in ["0", "1", "90", "NaN"] {
        lab.fails(&format!("{predict} {level}"), &["between 0 and 1"]);
    }
}

#[test]
fn auto_shows_its_members_and_its_calibration() {
    let lab = Lab::new();
    let said = lab.ok("--model auto --epochs 3 --out run");
    assert_holds(&said.stdout, &["forest", "sshpool", "wlsk"]);
    assert_holds(&lab.text("run/report.html"), &["forest", "Calibration"]);
}

#[test]
fn reasons_for_the_other_class_have_the_other_sign_and_a_training_graph_is_most_like_itself() {
    let lab = Lab::new();
    lab.write_fold("fold.json", [0..40, 40..50, 50..60]);
    lab.ok("--dataset toy.jsonl --splits fold.json --epochs 20 --out run");
    let explain = format!("explain {MODEL} --dataset toy.jsonl --graph g12");
    let [ice, tea] = ["", "--for tea"].map(|option| lab.json(&format!("{explain} {option}")));
    let [for_ice, for_tea] = [&ice, &tea].map(|found| numbers(&found["attributions"]));
    assert!(for_ice.iter().any(|value| value.abs() > 1e-3));
    assert!(for_ice.iter().zip(for_tea).all(|(a, b)| (a + b).abs() < 1e-4));
    assert!(
        ice["similar"][0]["graph"] == "g12" && number(&ice["similar"][0]["similarity"]) == 1.0,
        "{ice}"
    );
    lab.fails(&format!("{explain} --for milk"), &["milk", "tea"]);
}

#[test]
fn a_set_holds_the_prediction_of_a_threshold_and_negative_classes_stay_numbers() {
    let (lab, mut graphs) = (Lab::new(), toy(300));
    for (at, graph) in graphs.iter_mut().enumerate() {
        graph["y"] = json!(if at % 10 == 0 { 1 } else { -1 });
    }
    lab.write_graphs("rare.jsonl", &graphs);
    lab.ok("--dataset rare.jsonl --model forest --threshold balanced-accuracy --out run");
    for level in [0.5, 0.999] {
        let said = lab.ok(&format!("predict {MODEL} --dataset rare.jsonl --confidence {level}"));
        let table = rows(&said.stdout);
        assert!(table.iter().any(|row| row[1] == "1"));
        for row in &table[1..] {
            assert!(row[4].split('|').any(|class| class == row[1]), "{row:?}");
        }
    }
}

#[test]
fn a_model_stays_anonymous_when_it_is_trained_again() {
    let lab = Lab::new();
    lab.ok("--dataset toy.jsonl --epochs 1 --set train.anonymous=true --out run");
    for again in ["--config run/config.toml".into(), format!("--init {MODEL}")] {
        lab.ok(&format!("--dataset toy.jsonl {again} --out again --force"));
        let found = lab.json("explain again/model.safetensors --dataset toy.jsonl --graph g12");
        assert!(found["similar"][0]["graph"].as_str().unwrap().starts_with('#'), "{again}");
    }
}
