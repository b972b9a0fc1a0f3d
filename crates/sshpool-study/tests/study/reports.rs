//! Statistics, other tools' predictions, and every output format.

use std::fs;

use serde_json::json;
use sshpool_study::*;

use crate::fake::*;

const HEADER: &str = "dataset,model,repeat,fold,graph,prediction";

fn with(lab: &Lab, text: impl AsRef<[u8]>, options: ReportOptions) -> Result<Report> {
    fs::write(lab.path("other.csv"), text).unwrap();
    Report::open(lab.folder.path(), &ReportOptions { with: vec![lab.path("other.csv")], ..options })
}

#[test]
fn paired_tests_match_scipy_and_are_corrected_across_data_sets() {
    let mut lab = Lab::new("grid.skill.test = [1.0]");
    lab.datasets.push(dataset("twin", &["a", "b"], 200));
    lab.run(2);
    let mut text = format!("{HEADER}\n");
    let right = [
        ("A", [16, 15, 18, 17, 14, 16, 19, 15, 16, 17]),
        ("B", [14, 15, 16, 16, 15, 14, 17, 14, 14, 16]),
    ];
    for data in &lab.datasets {
        let folds = splits(&lab.path(&format!("folds/{}.0.json", data.name())), data);
        for ((model, right), (fold, split)) in
            right.iter().flat_map(|row| folds.iter().enumerate().map(move |fold| (row, fold)))
        {
            for (place, &graph) in split.test.iter().enumerate() {
                let class = if (graph < 100) == (place < right[fold]) { "a" } else { "b" };
                text += &format!("{},{model},0,{fold},{graph},{class}\n", data.name());
            }
        }
    }
    let report = with(&lab, &text, ReportOptions::default()).unwrap();
    let (cell, test) = (&report.results[1], &report.comparisons[2]);
    assert_eq!((test.model.as_str(), test.other.as_str(), report.comparisons.len()), ("A", "B", 6));
    let p = 0.032299873989860284;
    let found = [
        cell.accuracy.unwrap(),
        cell.std_error.unwrap(),
        test.t,
        test.p,
        test.p_holm_dataset,
        test.p_holm,
    ];
    let expected = [0.815, 0.02362907813126304, 2.5287816912705727, p, p, 2.0 * p];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?}");
    assert_eq!(
        report.ranks.iter().map(|rank| rank.average_rank).collect::<Vec<_>>(),
        [1.0, 2.0, 3.0]
    );
    assert_eq!(cell.means.loss, None);
    assert_has(&report.render(Format::Text).unwrap(), "81.5 ± 2.4");

    let against =
        with(&lab, &text, ReportOptions { against: Some("B".into()), ..Default::default() })
            .unwrap();
    assert_eq!(against.comparisons.len(), 4);
    assert!(against.comparisons.iter().all(|test| test.model == "B" && test.difference < 0.0));
}

#[test]
fn predictions_read_back_however_they_were_saved() {
    let mut lab = Lab::new("models = ['=x']\nfolds = 3");
    lab.datasets = vec![dataset("toy", &["-1", "1"], 30), dataset("more", &["1", "2", "=3"], 30)];
    lab.run(1);
    let text = lab.predictions();
    let indexed: String =
        text.lines().enumerate().map(|(row, line)| format!("{row},{line}\n")).collect();
    for saved in [
        text.clone(),
        format!("\u{feff}{}\r\n,,,\r\n", text.replace('\n', "\r\n")),
        text.replace(',', ";").replace('.', ","),
        text.replace(',', "\t"),
        text.replace(',', " , ").replacen("dataset", "Dataset", 1),
        text.replace(",1,", ",1.0,"),
        text.replace("p_", "P "),
        indexed,
    ] {
        let report = with(&lab, &saved, ReportOptions::default()).unwrap();
        for pair in report.results.chunks(2) {
            assert_eq!(pair[1].model, "=x (external)");
            assert_eq!(pair[0].means, pair[1].means);
        }
    }
}

#[test]
fn predictions_on_other_folds_are_refused() {
    let (lab, other) = (Lab::new("folds = 2"), Lab::new("folds = 2\nfold_seed = 1"));
    lab.run(1);
    other.run(1);
    let text = lab.predictions();
    let lines: Vec<&str> = text.lines().collect();
    let graph = lines[1].split(',').nth(4).unwrap();
    let row = |rest: &str| format!("{}\n{rest}\n", lines[0]);
    for (text, cause) in [
        (other.predictions(), "these are other folds"),
        (lines[..50].join("\n"), "lacks graph"),
        (format!("{text}{}", lines[1]), "line 202: sshpool predicts graph"),
        (text.replacen("fold", "split", 1), "the column `fold`"),
        (row("toy,m,0,2,0,a"), "line 2: the study has no repeat `0`, fold `2`"),
        (row("top,m,0,0,0,a"), "no data set `top`"),
        (row("toy,m,0,0,200,a"), "no graph `200`"),
        (row(&format!("toy,m,0,0,{graph},0")), "none of the classes a, b"),
        (row(&format!("toy,m,0,0,{graph},a,NaN,1")), "p_a must be a number"),
        (row(&format!("toy,m,0,0,{graph},a,0.5,0.25")), "add up to 0.75"),
        (row(&format!("toy,m,0,0,{graph},a,0,5,0,5")), "has 10 cells"),
        (row(""), "holds no predictions"),
    ] {
        assert_has(&with(&lab, text, ReportOptions::default()).err().unwrap().to_string(), cause);
    }
    let capitals = text.replacen(lines[0], &lines[0].to_uppercase(), 1);
    let whole = with(&lab, capitals, ReportOptions::default()).unwrap();
    assert_eq!(whole.results[0].means, whole.results[1].means);
    let wide = ["\u{feff}", &lines.join("\r\n")].concat();
    let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(
        with(&lab, wide, ReportOptions::default()).unwrap().results[1].means,
        whole.results[1].means
    );
    let half = with(&lab, lines[..101].join("\n"), ReportOptions::default()).unwrap();
    assert_eq!((half.results[1].fits, half.results[1].accuracy), (1, None));
}

#[test]
fn a_validation_report_does_not_depend_on_any_test_score() {
    let options =
        ReportOptions { validation: true, plot: Some("clusters".into()), ..Default::default() };
    let [good, bad] = [None, Some(())].map(|spoilt| {
        let mut lab = Lab::new("models = ['one', 'other']\ngrid.clusters = [[4], [4, 2]]");
        lab.trainer.fault = spoilt.map(|()| -> Fault {
            |_, fit| {
                fit.test_probabilities.iter_mut().for_each(|row| row.reverse());
                fit.epochs.iter_mut().for_each(|epoch| epoch.test_accuracy = None);
                Ok(())
            }
        });
        lab.run(1);
        let mut report = lab.report(options.clone());
        report.results.iter_mut().for_each(|cell| cell.seconds_per_fit = None);
        assert_eq!(report.results[0].means, report.results[0].validation);
        Format::ALL.map(|(_, format)| report.render(format).unwrap())
    });
    assert_eq!(good, bad);
    assert!(good[0].starts_with("Validation accuracy"));
}

#[test]
fn the_leak_shows_only_on_request() {
    let lab = Lab::new("");
    lab.run(1);
    for format in [Format::Text, Format::Html, Format::Csv, Format::Scores, Format::Json] {
        assert!(!lab.render(format).to_lowercase().contains("leak"));
    }
    // The made-up first epoch is always perfect on test.
    let report = lab.report(ReportOptions { test_epoch_leak: true, ..Default::default() });
    assert!(
        (report.results[0].accuracy.unwrap() + report.results[0].test_epoch_leak.unwrap() - 1.0)
            .abs()
            < 1e-9
    );
    assert_has(&report.render(Format::Text).unwrap(), "are not results");
}

#[test]
fn scores_are_shown_against_numbers_lists_and_levels() {
    let lab = Lab::new("grid = { clusters = [[8], [8, 4], [8, 4, 2]], skill.test = [1.0, 0.0] }");
    lab.run(2);
    let report = json!(lab.report(ReportOptions::default()));
    let means = |key: &str| -> Vec<_> {
        let points =
            report["by_setting"].as_array().unwrap().iter().filter(|point| point["key"] == key);
        points.map(|point| json!([point["value"], point["mean"]])).collect()
    };
    assert_eq!(json!(means("skill.test")), json!([[0.0, 0.0], [1.0, 1.0]]));
    assert_eq!(json!(means("clusters")), json!([[[8], 1.0], [[8, 4], 1.0], [[8, 4, 2], 1.0]]));
    assert_eq!(report["results"][0]["live_clusters"], json!([8.0]));
    assert_eq!(report["results"][0]["similarity"], json!([0.0, 0.25]));

    let plot = |key: &str| {
        Report::open(
            lab.folder.path(),
            &ReportOptions { plot: Some(key.into()), ..Default::default() },
        )
    };
    let svg = plot("clusters").unwrap().render(Format::Svg).unwrap();
    ["<svg", "\n[8]\n", "\n[8,4]\n", "\n[8,4,2]\n"].iter().for_each(|part| assert_has(&svg, part));
    let scores = plot("skill.test").unwrap().render(Format::Scores).unwrap();
    for value in ["0", "1"] {
        let rows = scores.lines().filter(|row| row.contains(&format!("skill.test={value}")));
        let accuracies: Vec<_> = rows.map(|row| row.rsplit(',').nth(4).unwrap()).collect();
        assert_eq!(accuracies, vec![value; lab.spec.folds]);
    }
    assert_has(&plot("similarity").unwrap().render(Format::Svg).unwrap(), "Level");
    assert_has(
        &plot("depth").err().unwrap().to_string(),
        "choose from clusters, skill.test, live-clusters",
    );
}

#[test]
fn hostile_names_stay_text() {
    let names = ["<b>", "a_b%", "=1+1", "x; y", "../up", "[a]|\\b"];
    let mut lab = Lab::new("folds = 2");
    lab.spec.models = names.map(String::from).into();
    lab.spec.grid.insert("note".into(), json!(names));
    lab.datasets = names.map(|name| dataset(name, &names[..3], 30)).into();
    lab.run(2).check().unwrap();
    assert_eq!(fs::read_dir(lab.path("fits")).unwrap().count(), names.len());

    let expectations: [(Format, &[&str], &[&str]); 8] = [
        (Format::Text, &names, &[]),
        (Format::Json, &names[..5], &[]),
        (
            Format::Html,
            &["<td class=\"label\">&lt;b&gt;</td>", "<th>&lt;b&gt;</th>", "\n&lt;b&gt;\n"],
            &["<b>", "<script", "src=", "href="],
        ),
        (Format::Svg, &["\n&lt;b&gt;\n", "\nx; y\n"], &["<b>"]),
        (Format::Markdown, &["| &lt;b&gt; |", "a\\_b%", "\\[a\\]\\|\\\\b"], &["<b>"]),
        (
            Format::Latex,
            &[
                "\\textless{}b\\textgreater{}",
                "a\\_b\\%",
                "\n{[}a{]}\\textbar{}\\textbackslash{}b &",
            ],
            &["a_b", "b%"],
        ),
        (Format::Csv, &["\n'=1+1,'=1+1,"], &["\n=", ",="]),
        (Format::Scores, &["\n'=1+1,'=1+1,"], &["\n=", ",="]),
    ];
    for (format, present, absent) in expectations {
        let text = lab.render(format);
        present.iter().for_each(|part| assert_has(&text, part));
        assert_eq!(absent.iter().find(|&part| text.contains(part)), None, "{format:?}");
    }
    assert!(!lab.predictions().contains(",=") && !lab.predictions().contains("\n="));
}
