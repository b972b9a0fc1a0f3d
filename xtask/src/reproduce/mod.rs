//! Runs the studies of `configs/`, and writes their scores, tables and plots into `docs/`.

mod paper;
mod poolers;
mod scores;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use scores::Scores;
use serde_json::Value;
use sshpool_data::write_atomically;

use crate::tools::{binary, output, root, run as run_command, splits_folder};

/// A preset that is a study, and what the manual shows of it.
#[derive(Clone, Copy)]
struct Study {
    name: &'static str,
    on_fixed_folds: bool,
    /// Options of `report`, which decide the scores that are kept.
    scored: &'static [&'static str],
    plot: Option<&'static str>,
    /// The models that the others are tested against.
    against: &'static [&'static str],
    /// A table that needs the study's folder.
    from_reports: Option<FromReports>,
}

/// Takes the JSON report against each of [`Study::against`].
type FromReports = fn(&[Value]) -> Result<String>;

const PLAIN: Study = Study {
    name: "",
    on_fixed_folds: false,
    scored: &[],
    plot: None,
    against: &[],
    from_reports: None,
};

const STUDIES: [Study; 11] = [
    Study { name: "table2", ..PLAIN },
    Study {
        name: "depth",
        scored: &["--plot", "model.clusters"],
        plot: Some("model.clusters"),
        ..PLAIN
    },
    Study {
        name: "smoothing",
        plot: Some("similarity"),
        against: &["sshpool"],
        from_reports: Some(tables::similarity),
        ..PLAIN
    },
    Study { name: "readings", scored: &["--test-epoch-leak"], ..PLAIN },
    Study {
        name: "controls",
        on_fixed_folds: true,
        against: &["sshpool"],
        from_reports: Some(tables::paired_tests),
        ..PLAIN
    },
    Study { name: "rivals", on_fixed_folds: true, ..PLAIN },
    Study { name: "contraction", on_fixed_folds: true, ..PLAIN },
    Study { name: "best", on_fixed_folds: true, ..PLAIN },
    Study { name: "poolers", against: &poolers::CONTROLS, ..PLAIN },
    Study { name: "far", against: &["sshpool"], from_reports: Some(tables::paired_tests), ..PLAIN },
    Study { name: "ablation", scored: &["--validation"], ..PLAIN },
];

const QUICK: [&str; 4] = ["--dataset", "ENZYMES,IMDB-MULTI", "--repeats", "1"];

/// `[--quick] [NAME]... [-- OPTIONS OF CV]`
pub fn run(words: &[&str]) -> Result<()> {
    let mut halves = words.splitn(2, |word| *word == "--");
    let (own, options) = (halves.next().unwrap_or(&[]), halves.next().unwrap_or(&[]));
    if own == ["--quick"] {
        let binary = binary()?;
        // In the study's own folder, its single repeat would later replace the published ones.
        let folder = STUDIES[0].fit(&binary, "quick", &[&QUICK, options].concat())?;
        let mut scores = Scores::default();
        let found = json(&mut report(&binary, &folder))?;
        scores.take_in(STUDIES[0].name, &STUDIES[0].scores(&binary, &folder, &found)?)?;
        println!("{}", tables::beside_the_paper(&scores));
        return Ok(());
    }
    let all: Vec<_> = ["table1"].into_iter().chain(STUDIES.map(|study| study.name)).collect();
    if let Some(unknown) = own.iter().find(|name| !all.contains(name)) {
        bail!("`{unknown}` is neither --quick alone nor one of {}", all.join(", "));
    }
    let is_wanted = |name| own.is_empty() || own.contains(&name);
    let studies: Vec<_> = STUDIES.iter().filter(|study| is_wanted(study.name)).collect();
    // Hours would pass before the first study that needs them.
    if studies.iter().any(|study| study.on_fixed_folds) {
        splits_folder()?;
    }
    let binary = binary()?;
    if is_wanted("table1") {
        let inspect = |name| json(train(&binary).args(["inspect", "--dataset", name]));
        let audits = paper::DATASETS.into_iter().map(inspect).collect::<Result<Vec<_>>>()?;
        fill("table1", &tables::datasets(&audits)?)?;
    }
    for study in studies {
        study.publish(&binary, &study.fit(&binary, study.name, options)?)?;
    }
    Ok(())
}

impl Study {
    /// Runs the fits that are missing, and returns the study's folder.
    fn fit(&self, binary: &Path, folder: &str, options: &[&str]) -> Result<PathBuf> {
        let (mut cv, folder) = (train(binary), root().join("runs/reproduce").join(folder));
        cv.args(["cv", "--config", self.name]).args(options).arg("--out").arg(&folder);
        if self.on_fixed_folds {
            cv.arg("--splits").arg(splits_folder()?);
        }
        run_command(cv.stdout(Stdio::null()))?;
        Ok(folder)
    }

    /// The rows of every finished cell, as `report` writes them. `found` is its JSON.
    fn scores(&self, binary: &Path, folder: &Path, found: &Value) -> Result<Finished> {
        let complete =
            found["results"].as_array().into_iter().flatten().filter(|c| c["complete"] == true);
        let cell = |cell: &Value| {
            serde_json::from_value([&cell["dataset"], &cell["model"]].map(Value::clone).into())
        };
        Ok(Finished {
            cells: complete.map(cell).collect::<Result<_, _>>()?,
            csv: output(report(binary, folder).args(self.scored).args(["--format", "scores"]))?,
        })
    }

    fn publish(&self, binary: &Path, folder: &Path) -> Result<()> {
        let file = manual().join("results/scores.csv");
        let mut scores = Scores::parse(&fs::read_to_string(&file)?)?;
        let against = |model: &&str| json(report(binary, folder).args(["--against", model]));
        let reports = match self.against {
            [] => vec![json(&mut report(binary, folder))?],
            models => models.iter().map(against).collect::<Result<Vec<_>>>()?,
        };
        // Its scores are not all accuracies, so they have a file of their own.
        if self.name == "poolers" {
            let file = file.with_file_name("poolers.csv");
            let csv = poolers::csv(&fs::read_to_string(&file)?, &reports)?;
            write(&file, &csv)?;
            return fill("poolers", &poolers::table(&csv)?);
        }
        scores.take_in(self.name, &self.scores(binary, folder, &reports[0])?)?;
        write(&file, &scores.to_csv()?)?;
        tables::from_scores(&scores).iter().try_for_each(|(name, table)| fill(name, table))?;
        if let Some(table) = self.from_reports {
            fill(&format!("{} report", self.name), &table(&reports)?)?;
        }
        if let Some(key) = self.plot {
            let svg = output(report(binary, folder).args(["--format", "svg", "--plot", key]))?;
            write(&file.with_file_name(format!("{}.svg", self.name)), &svg)?;
        }
        Ok(())
    }
}

/// A study's per-fold CSV, and the data sets and models in it that lack no fold.
struct Finished {
    cells: Vec<[String; 2]>,
    csv: String,
}

fn train(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    command.current_dir(root());
    command
}

fn report(binary: &Path, folder: &Path) -> Command {
    let mut command = train(binary);
    command.arg("report").arg(folder);
    command
}

fn json(command: &mut Command) -> Result<Value> {
    Ok(output(command.arg("--json"))?.parse()?)
}

fn manual() -> PathBuf {
    root().join("docs/reference")
}

/// Puts a table between its two marks in the manual.
fn fill(name: &str, table: &str) -> Result<()> {
    let file = manual().join(if name == "ablation" { "model.md" } else { "results.md" });
    let (page, mark) = (fs::read_to_string(&file)?, format!("<!-- {name} -->\n"));
    let missing = || format!("{} has no {mark}with an end", file.display());
    let (before, rest) = page.split_once(&mark).with_context(missing)?;
    let (_, after) = rest.split_once("<!-- end -->").with_context(missing)?;
    write(&file, &format!("{before}{mark}{table}<!-- end -->{after}"))
}

fn write(path: &Path, text: &str) -> Result<()> {
    Ok(write_atomically(path, true, |file| file.write_all(text.as_bytes()))?)
}

#[test]
fn the_manuals_tables_are_those_of_the_committed_scores() {
    let read = |name: &str| fs::read_to_string(manual().join(name)).unwrap();
    let pages = read("results.md") + &read("model.md");
    let tables = tables::from_scores(&Scores::parse(&read("results/scores.csv")).unwrap());
    let poolers = ("poolers", poolers::table(&read("results/poolers.csv")).unwrap());
    for (name, table) in tables.into_iter().chain([poolers]) {
        assert!(
            pages.contains(&format!("<!-- {name} -->\n{table}<!-- end -->")),
            "{name}:\n{table}"
        );
    }
}
