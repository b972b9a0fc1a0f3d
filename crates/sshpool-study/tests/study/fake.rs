//! A trainer whose skill is a setting, and a study folder to try it in.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use sshpool_data::{Dataset, DatasetBuilder, NewGraph, Split};
use sshpool_study::*;

/// Graphs sorted by class. A graph's size gives its class away, so the trainer needs no label.
pub fn dataset(name: &str, classes: &[&str], graphs: usize) -> Dataset {
    relabelled(name, classes, graphs, &[])
}

/// The same graphs, with the next class's label on the `wrong` ones.
pub fn relabelled(name: &str, classes: &[&str], graphs: usize, wrong: &[usize]) -> Dataset {
    let mut builder = DatasetBuilder::new(name);
    for graph in 0..graphs {
        let class = graph * classes.len() / graphs;
        let label = classes[(class + usize::from(wrong.contains(&graph))) % classes.len()];
        builder
            .add(NewGraph { label: Some(label.into()), nodes: class + 1, ..NewGraph::default() })
            .unwrap();
    }
    builder.finish().unwrap()
}

/// Spoils the fits that it picks.
pub type Fault = fn(&FitJob, &mut FitOutcome) -> std::result::Result<(), BoxError>;

#[derive(Default)]
pub struct Fake {
    pub fault: Option<Fault>,
    /// The model, split and seed of every fit so far.
    pub jobs: Mutex<Vec<(String, Split, u64)>>,
}

impl Trainer for Fake {
    fn resolve(&self, model: &str, settings: &[Setting]) -> std::result::Result<Value, BoxError> {
        if model == "typo" {
            return Err("unknown model".into());
        }
        let mut config = json!({"skill": {"valid": 0.7, "test": 0.7}, "clusters": [8, 2], "epochs": 4, "note": ""});
        // Like a kernel, `plain` has none of these settings.
        for (key, value) in settings.iter().filter(|_| model != "plain") {
            *config.pointer_mut(&format!("/{}", key.replace('.', "/"))).ok_or("unknown key")? =
                value.clone();
        }
        Ok(config)
    }

    fn fit(&self, job: &FitJob) -> std::result::Result<FitOutcome, BoxError> {
        self.jobs.lock().unwrap().push((job.model.into(), job.split.clone(), job.seed));
        let mut rng = ChaCha8Rng::seed_from_u64(job.seed + job.model.len() as u64);
        let classes = job.dataset.classes().len();
        let mut predict = |graphs: &[usize], part: &str| {
            let guess = |&graph: &usize| {
                let wrong = !rng.random_bool(job.config["skill"][part].as_f64().unwrap());
                let sure: f32 = rng.random_range(0.6..0.99);
                let mut row = vec![(1.0 - sure) / (classes - 1) as f32; classes];
                row[(job.dataset.graphs()[graph].node_count() - 1 + usize::from(wrong))
                    % classes] = sure;
                row
            };
            graphs.iter().map(guess).collect()
        };
        let (valid_probabilities, test_probabilities) =
            (predict(&job.split.valid, "valid"), predict(&job.split.test, "test"));
        let epoch = |epoch: u64| {
            let loss = (1.0 + rng.random::<f64>()) / (epoch + 2) as f64;
            Epoch {
                train_loss: loss / 2.0,
                valid_loss: loss,
                valid_accuracy: 1.0 - loss,
                test_accuracy: Some(1.0 - loss * epoch as f64 / 2.0),
            }
        };
        let live_clusters: Vec<f64> = serde_json::from_value(job.config["clusters"].clone())?;
        let mut outcome = FitOutcome {
            backend: "fake".into(),
            best_epoch: 3,
            epochs: (0..job.config["epochs"].as_u64().unwrap()).map(epoch).collect(),
            valid_probabilities,
            test_probabilities,
            similarity: (0..=live_clusters.len()).map(|level| 0.25 * level as f64).collect(),
            live_clusters,
            ..FitOutcome::default()
        };
        self.fault.map_or(Ok(()), |fault| fault(job, &mut outcome))?;
        Ok(outcome)
    }
}

/// A study and its folder.
pub struct Lab {
    pub spec: StudySpec,
    pub datasets: Vec<Dataset>,
    pub trainer: Fake,
    pub options: StudyOptions,
    pub folder: tempfile::TempDir,
}

impl Lab {
    /// The study that `table` describes, on 200 graphs of two classes.
    pub fn new(table: &str) -> Self {
        Self {
            spec: toml::from_str(table).unwrap(),
            datasets: vec![dataset("toy", &["a", "b"], 200)],
            trainer: Fake::default(),
            options: StudyOptions::default(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub fn path(&self, inner: &str) -> PathBuf {
        self.folder.path().join(inner)
    }

    pub fn study(&self) -> Result<Study<'_>> {
        Study::new(
            &self.spec,
            &self.datasets,
            &self.trainer,
            self.folder.path(),
            self.options.clone(),
        )
    }

    pub fn refusal(&self) -> String {
        self.study().err().expect("a refusal").to_string()
    }

    pub fn run(&self, jobs: usize) -> Run {
        self.study().unwrap().run(jobs, &AtomicBool::new(false), |_| {}).unwrap()
    }

    pub fn report(&self, options: ReportOptions) -> Report {
        Report::open(self.folder.path(), &options).unwrap()
    }

    pub fn render(&self, format: Format) -> String {
        self.report(ReportOptions::default()).render(format).unwrap()
    }

    pub fn predictions(&self) -> String {
        fs::read_to_string(self.path("predictions.csv")).unwrap()
    }

    /// Every score and prediction.
    pub fn numbers(&self) -> String {
        self.render(Format::Scores) + &self.predictions()
    }

    /// The files of the default model's finished fits.
    pub fn fit_files(&self) -> Vec<PathBuf> {
        let paths =
            fs::read_dir(self.path("fits/toy/sshpool")).unwrap().map(|entry| entry.unwrap().path());
        let mut paths: Vec<_> =
            paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl")).collect();
        paths.sort();
        paths
    }
}

/// Fixed folds: those of a finished study.
pub fn folds_of(lab: &Lab) -> PathBuf {
    lab.path("folds/toy.0.json")
}

pub fn splits(path: &Path, dataset: &Dataset) -> Vec<Split> {
    sshpool_data::Folds::read(path, dataset).unwrap().splits
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
