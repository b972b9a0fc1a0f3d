//! A real process is signalled or killed, and loses nothing.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Output, Stdio};
use std::time::Duration;

use crate::support::{Lab, MODEL, Said, assert_holds, files_under, number};

/// Long enough that no signal comes too late.
const TRAIN: &str =
    "--dataset toy.jsonl --epochs 150 --set train.batch_size=12 --set train.calibrate=false";

struct Running {
    child: Child,
    stderr: Lines<BufReader<ChildStderr>>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        // Tests run under `nohup` would pass the ignored signal on. A handled one is reset instead.
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Default::default()).unwrap();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stderr: BufReader::new(child.stderr.take().unwrap()).lines(), child }
    }

    #[track_caller]
    fn until(mut self, start: &str) -> Self {
        assert!(self.stderr.any(|line| line.unwrap().starts_with(start)), "it never said {start}");
        self
    }

    fn until_true(mut self, condition: impl Fn() -> bool) -> Self {
        while !condition() {
            assert!(self.child.try_wait().unwrap().is_none(), "it has ended");
            std::thread::sleep(Duration::from_millis(1));
        }
        self
    }

    fn signal(self, name: &str) -> Self {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self
    }

    fn end(self) -> Output {
        // Read both pipes at once, as either may fill.
        let rest =
            std::thread::spawn(|| Vec::from_iter(self.stderr.map(Result::unwrap)).join("\n"));
        let output = self.child.wait_with_output().unwrap();
        Output { stderr: rest.join().unwrap().into(), ..output }
    }
}

fn names_in(lab: &Lab, folder: &str) -> Vec<String> {
    let names = std::fs::read_dir(lab.path(folder)).into_iter().flatten();
    let mut names =
        Vec::from_iter(names.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_signal_keeps_the_best_model_so_far_and_resuming_finishes_it() {
    let lab = Lab::new();
    let whole = lab.json(&format!("{TRAIN} --out whole"));
    let words = format!("{TRAIN} --out run --resume --json");
    for signal in ["INT", "TERM", "HUP"] {
        let running = Running::start(lab.command(&words)).until("epoch ").signal(signal);
        let fit = Said::of(&words, running.until("stopping").end()).json();
        assert_eq!(fit["interrupted"], true);
        let best = &fit["epochs"][number(&fit["best_epoch"]) as usize - 1];
        assert!((number(&fit["valid"]["loss"]) - number(&best["valid_loss"])).abs() < 1e-6);
        assert_eq!(lab.probabilities(MODEL, "toy.jsonl").len(), 60);
    }
    lab.fails(&format!("{TRAIN} --out run"), &["--resume", "--force"]);
    lab.fails(&format!("{words} --seed 1"), &["another fit", "seed"]);

    let said = lab.ok(&words);
    said.mentions(&["resuming after epoch"]);
    assert_eq!([&said.json()["epochs"], &said.json()["test"]], [&whole["epochs"], &whole["test"]]);
    assert!(lab.read(MODEL) == lab.read("whole/model.safetensors"));
    assert_eq!(names_in(&lab, "run"), names_in(&lab, "whole"));
    lab.fails(&words, &["nothing to resume"]);
}

#[test]
fn a_fit_killed_again_and_again_gives_the_model_of_an_unbroken_one() {
    let (lab, train) = (Lab::new(), format!("{TRAIN} --refit"));
    lab.ok(&format!("{train} --out whole"));
    let words = format!("{train} --out run --resume --set train.checkpoint_seconds=0");
    for lines in [&["epoch 3/"][..], &["resuming", "epoch 70/"], &["training again", "epoch 9/"]] {
        let running = Running::start(lab.command(&words));
        lines.iter().fold(running, |running, line| running.until(line)).signal("KILL").end();
    }
    assert!(!lab.ok(&words).stderr.contains("epoch 1/"));
    assert!(lab.read(MODEL) == lab.read("whole/model.safetensors"));
    assert_eq!(names_in(&lab, "run"), names_in(&lab, "whole"));
}

#[test]
fn a_fit_inside_a_study_resumes_too() {
    let (lab, cv) = (Lab::new(), format!("cv {TRAIN} --folds 2 --jobs 1"));
    lab.ok(&format!("{cv} --out whole"));
    let words = format!("{cv} --out study --set train.checkpoint_seconds=0");
    let files = |ending: &str| {
        let mut files = files_under(&lab.path("study/fits"));
        files.retain(|file| file.extension().is_some_and(|own| own == ending));
        files
    };
    let running = Running::start(lab.command(&words));
    running.until_true(|| !files("checkpoint").is_empty()).signal("KILL").end();

    // Its checkpoint only grows, so it did not begin again.
    let length = || std::fs::metadata(&files("checkpoint")[0]).unwrap().len();
    let before = length();
    let running = Running::start(lab.command(&words)).until_true(|| length() > before + 500);
    let stopped = Said::of(&words, running.signal("TERM").end());
    assert!(!stopped.success && files("jsonl").is_empty() && files("failed").is_empty());

    lab.ok(&words);
    assert_eq!(lab.text("study/predictions.csv"), lab.text("whole/predictions.csv"));
    assert_eq!(files_under(&lab.path("study")).len(), files_under(&lab.path("whole")).len());
}

#[test]
fn a_cell_that_was_running_at_a_death_goes_last() {
    let lab = Lab::new();
    let words = format!("cv {TRAIN} --model sshpool,wlsk --folds 2 --jobs 1 --out study");
    // The mark is empty for a moment, before the fit begins.
    let folder = "study/fits/toy/sshpool";
    let is_mark = |name: &String| {
        name.ends_with("begun") && !lab.read(&format!("{folder}/{name}")).is_empty()
    };
    let has_begun = || names_in(&lab, folder).iter().any(is_mark);
    let running = Running::start(lab.command(&words)).until_true(has_begun);
    running.signal("KILL").end();
    let said = lab.ok(&words);
    let first = said.stderr.lines().find(|line| line.starts_with("1/4")).unwrap();
    assert_holds(first, &["wlsk"]);
}

#[test]
fn a_failed_refit_leaves_the_first_model_and_its_scores() {
    let lab = Lab::new();
    let train = "--dataset toy.jsonl --epochs 2 --json";
    let plain = lab.ok(&format!("{train} --out plain")).json();
    // The refit finds a checkpoint that it cannot read.
    lab.write("run/checkpoint/fit.refit/in-the-way", "");
    let said = lab.fails(&format!("{train} --refit --out run"), &["refit failed", MODEL]);
    assert_eq!([&said.json()["test"], &said.json()["refit"]], [&plain["test"], &false.into()]);
    assert!(lab.read(MODEL) == lab.read("plain/model.safetensors"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_other_work_at_once_and_no_draft_stays_for_good() {
    let lab = Lab::trained();
    lab.write("long.jsonl", lab.text("toy.jsonl").repeat(2000));
    let words = format!("predict {MODEL} --dataset long.jsonl --out out/new.csv");
    let writing =
        || Running::start(lab.command(&words)).until_true(|| !names_in(&lab, "out").is_empty());
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let output = writing().signal(signal).until("error: interrupted").end();
        assert_eq!((output.status.code(), names_in(&lab, "out").len()), (Some(status), 0));
    }
    writing().signal("KILL").end();
    assert_eq!(names_in(&lab, "out").len(), 1);
    lab.ok(&words.replace("long", "toy"));
    assert_eq!(names_in(&lab, "out"), ["new.csv"]);
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let lab = Lab::new();
    let shell = lab.shell(&format!(r#"trap '' HUP; exec "$0" {TRAIN} --json"#));
    let output = Running::start(shell).until("epoch 2/").signal("HUP").end();
    assert_eq!(Said::of(TRAIN, output).json()["interrupted"], false);
}

#[cfg(target_os = "linux")]
#[test]
fn closing_the_terminal_under_the_live_display_saves_the_model() {
    let lab = Lab::new();
    let words = "--dataset toy.jsonl --epochs 100000 --out run --set train.checkpoint_seconds=0";
    let mut shell =
        lab.shell(&format!(r#"exec script -qc "exec '$0' {words}" /dev/null >/dev/null"#));
    shell.env("TERM", "xterm").env("SHELL", "/bin/sh").stdin(Stdio::piped());
    let running = Running::start(shell).until_true(|| lab.path("run/checkpoint/fit").exists());
    running.signal("KILL").end();
    // The fit is no child of ours, so there is no end to wait for.
    let is_saved = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        lab.path(MODEL).exists()
    });
    assert!(is_saved);
}

#[test]
fn auto_that_is_killed_resumes_after_its_finished_members() {
    let (lab, auto) = (Lab::new(), format!("{TRAIN} --model auto"));
    lab.ok(&format!("{auto} --out whole"));
    let words = format!("{auto} --out run --resume");
    Running::start(lab.command(&words)).until("member 4/").signal("KILL").end();
    lab.ok(&words).mentions(&["resuming: member 3"]);
    assert!(lab.read(MODEL) == lab.read("whole/model.safetensors"));
}
