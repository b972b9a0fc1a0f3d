//! Ctrl-C under Burn's live display, which puts the terminal in raw mode and ignores that key.

#[cfg(unix)]
pub use unix::{let_ctrl_c_through, remember, restore};

#[cfg(unix)]
mod unix {
    use std::io::{Write, stderr, stdin};
    use std::sync::OnceLock;

    use rustix::termios::{LocalModes, OptionalActions::Now, Termios, tcgetattr, tcsetattr};

    static BEFORE: OnceLock<Option<Termios>> = OnceLock::new();

    /// Notes the terminal's modes, before the display changes them.
    pub fn remember() {
        BEFORE.get_or_init(|| tcgetattr(stdin()).ok());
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
