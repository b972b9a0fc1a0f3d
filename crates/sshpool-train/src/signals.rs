//! Ctrl-C, SIGTERM and SIGHUP. They end the process at once, unless it has work to save first.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, Once, OnceLock};

use sshpool_data::drafts::exit_without_drafts;
use sshpool_fit::{Observer, Stop};

use crate::output::note;
use crate::terminal;

const SIGINT: i32 = 2;

/// A signal sets it, once there is work to save. Signals belong to the process, and so does this.
pub static STOP: LazyLock<Stop> = LazyLock::new(Stop::default);
static WORK_TO_SAVE: OnceLock<&str> = OnceLock::new();
static FRESH_FOLDER: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Answers signals from now on, on threads of their own, so that no long step delays that.
pub fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        // It fails where the program around ours has a handler of its own, which then stays.
        let _ = ctrlc::set_handler(|| answer(SIGINT));
        #[cfg(unix)]
        listen_for_termination();
    });
}

/// From now on a signal only sets [`STOP`], and says that `work` is being saved.
pub fn wait_to_save(work: &'static str) {
    WORK_TO_SAVE.get_or_init(|| work);
}

/// If a signal ends the process while this folder is empty, the folder goes too.
pub fn remove_if_unused(folder: &Path) {
    *FRESH_FOLDER.lock().expect("nothing panics with it") = Some(folder.into());
}

fn answer(signal: i32) {
    match WORK_TO_SAVE.get() {
        Some(work) if !STOP.should_stop() => {
            STOP.stop();
            note(format_args!("stopping after this step, to save {work}; Ctrl-C quits at once"));
        }
        // A closed terminal may send two signals, and so may a cluster.
        Some(_) if signal != SIGINT => {}
        _ => {
            terminal::restore();
            note("error: interrupted, and stopped at once");
            if let Some(folder) = &*FRESH_FOLDER.lock().expect("nothing panics with it") {
                let _ = std::fs::remove_dir(folder);
            }
            exit_without_drafts(128 + signal);
        }
    }
}

#[cfg(unix)]
fn listen_for_termination() {
    use signal_hook::consts::{SIGHUP, SIGTERM};

    let wanted = [SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) {
        std::thread::spawn(move || signals.forever().for_each(answer));
    }
}

/// `nohup` ignores SIGHUP for us, and a handler would undo that. Where the system cannot be asked,
/// a process without a terminal is taken to be under `nohup`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    use std::io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask >> (signal - 1) & 1 == 1,
        None => signal == signal_hook::consts::SIGHUP && !std::io::stderr().is_terminal(),
    }
}
