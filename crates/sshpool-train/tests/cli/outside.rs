//! Terminals, Slurm and servers, each played by a stand-in on this machine.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::{Lab, MODEL, Said, assert_holds, list, toy};

/// What a terminal of this kind is sent. util-linux's `script` provides one.
fn on_terminal(lab: &Lab, kind: &str, words: &str) -> String {
    let mut shell =
        lab.shell(&format!(r#"script --quiet --return --command "'$0' {words}" /dev/null"#));
    let said = Said::of(words, shell.env("TERM", kind).env("SHELL", "/bin/sh").output().unwrap());
    assert!(said.success, "{}", said.stdout);
    said.stdout.replace("\r\n", "\n")
}

#[track_caller]
fn assert_plain(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
}

#[test]
fn control_characters_in_ids_and_labels_reach_no_terminal() {
    let (lab, mut graphs) = (Lab::new(), toy(60));
    let marked =
        |text: &serde_json::Value| format!("{}\x1b[2J\x07\u{9b}\r.", text.as_str().unwrap());
    for graph in &mut graphs {
        (graph["id"], graph["y"]) = (marked(&graph["id"]).into(), marked(&graph["y"]).into());
    }
    lab.write_graphs("marked.jsonl", &graphs);
    let (data, predict) = ("--dataset marked.jsonl", format!("predict {MODEL} --dataset"));
    let commands = [
        format!("{data} --epochs 1 --out run"),
        format!("cv {data} --epochs 1 --folds 2"),
        format!("inspect {data}"),
        format!("convert {data}"),
        format!("{predict} marked.jsonl"),
        format!("{predict} marked.jsonl --json"),
        format!("{predict} toy.jsonl"),
    ];
    for words in &commands {
        assert_plain(&on_terminal(&lab, "dumb", words));
    }
    assert_plain(&lab.fails(&format!("explain {MODEL} {data} --graph none"), &["g0"]).stderr);
    let exact = lab.json(&commands[4]);
    assert_eq!(list(&exact["predictions"])[0]["graph"], graphs[0]["id"]);
}

#[test]
fn a_dumb_terminal_gets_plain_lines() {
    let (lab, cv) = (Lab::new(), "cv --dataset toy.jsonl --epochs 1 --folds 2");
    assert_holds(&on_terminal(&lab, "dumb", "--dataset toy.jsonl --epochs 2"), &["\nepoch 2/2"]);
    assert_holds(&on_terminal(&lab, "dumb", cv), &["\n2/2 "]);
    assert!(on_terminal(&lab, "xterm", cv).contains('\x1b'));
}

#[test]
fn slurm_tasks_get_the_environments_settings_and_warnings_are_shown() {
    let lab = Lab::new();
    lab.write("it's $data/elsewhere.jsonl", lab.read("toy.jsonl"));
    // It runs the task at once, and like `--export=NONE` passes it no variable.
    let sbatch = "#!/bin/sh\nfor script; do :; done\n\
        env -i SLURM_ARRAY_TASK_ID=0 /bin/sh \"$script\" >task.log 2>&1\n\
        echo 'sbatch: warning: no time limit' >&2\necho 42\n";
    lab.write("bin/sbatch.txt", sbatch);
    // Copied by another process: a file that this one has had open for writing may be busy.
    assert!(lab.shell("cp bin/sbatch.txt bin/sbatch").status().unwrap().success());
    std::fs::set_permissions(lab.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();

    let words = "cv --dataset elsewhere.jsonl --epochs 1 --folds 2 --out study --slurm 1 --json";
    let mut command = lab.command(words);
    command.env("PATH", format!("{}:/usr/bin:/bin", lab.path("bin").display()));
    let said = Said::of(words, command.env("SSHPOOL_DATA_DIR", "it's $data").output().unwrap());
    said.mentions(&["sbatch: warning: no time limit"]);
    assert_eq!(said.json()["job_id"], "42");
    assert_eq!(
        lab.json("report study")["results"][0]["complete"],
        true,
        "{}",
        lab.text("task.log")
    );
}

#[test]
fn a_download_is_announced_and_shows_its_progress() {
    let file =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/cases/booleans-graphml.zip");
    let (lab, zip) = (Lab::new(), std::fs::read(file).unwrap());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let _ = stream.read(&mut [0; 4096]);
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", zip.len()).unwrap();
        stream.write_all(&zip).unwrap();
    });
    let words = "inspect --dataset Own_set --json";
    let said = Said::of(words, lab.command(words).env("SSHPOOL_TU_URL", &url).output().unwrap());
    said.mentions(&[&format!("downloading {url}/Own_set.zip to "), " MB of "]);
    assert_eq!(said.json()["graphs"], 40);
    server.join().unwrap();
}
