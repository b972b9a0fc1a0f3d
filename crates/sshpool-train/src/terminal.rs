//! Signals under Burn's live display, which ignores Ctrl-C and does not expect a hang-up.

#[cfg(unix)]
pub use unix::{let_ctrl_c_through, remember, restore};

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{IsTerminal, Write, stderr, stdin};
    use std::sync::OnceLock;

    use rustix::termios::{LocalModes, OptionalActions::Now, Termios, tcgetattr, tcsetattr};

    static BEFORE: OnceLock<Option<Termios>> = OnceLock::new();

    /// Notes the terminal's modes, before the display changes them.
    pub fn remember() {
        BEFORE.get_or_init(|| {
            outlive_the_terminal();
            tcgetattr(stdin()).ok()
        });
    }

    /// When the terminal is closed, the display's thread panics, and again as it reports that. The
    /// second panic would abort the process before the model is saved, so the report goes nowhere.
    fn outlive_the_terminal() {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if stderr().is_terminal() {
                report(panic);
            } else if let Ok(nowhere) = File::options().write(true).open("/dev/null") {
                let _ = rustix::stdio::dup2_stderr(nowhere);
            }
        }));
    }

    pub fn let_ctrl_c_through() {
        if let Ok(mut modes) = tcgetattr(stdin()) {
            modes.local_modes |= LocalModes::ISIG;
            let _ = tcsetattr(stdin(), Now, &modes);
        }
    }

    /// Undoes the display, for an exit that does not wait for it.
    pub fn restore() {
        if let Some(Some(modes)) = BEFORE.get() {
            let _ = tcsetattr(stdin(), Now, modes);
            // No mouse reports, the main screen, and a cursor.
            let _ = stderr().write_all(b"\x1b[?1000;1002;1003;1006;1015l\x1b[?1049l\x1b[?25h");
        }
    }
}

// Elsewhere the display's own key, q, stops a fit.
#[cfg(not(unix))]
pub fn remember() {}
#[cfg(not(unix))]
pub fn let_ctrl_c_through() {}
#[cfg(not(unix))]
pub fn restore() {}
