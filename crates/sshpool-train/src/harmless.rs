//! Ids and labels come from files, and a control character in one could steer a terminal.

use std::io::{self, Write};

/// The text with each control character but tab and line feed spelled out, such as `\u001b`.
///
/// That is JSON's spelling, so JSON keeps its exact value.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' | '\t' => shown.push(letter),
            _ if letter.is_control() => shown += &format!("\\u{:04x}", u32::from(letter)),
            _ => shown.push(letter),
        }
    }
    shown
}

/// Makes all that is written to it [`harmless`]. A write must not end inside a character.
pub struct Harmless<W>(pub W);

impl<W: Write> Write for Harmless<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(harmless(&String::from_utf8_lossy(bytes)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[test]
fn control_characters_are_spelled_out_and_json_keeps_its_value() {
    assert_eq!(harmless("é\x1b[2J\r\u{9b}\t\n"), "é\\u001b[2J\\u000d\\u009b\t\n");
    let value = serde_json::json!(["a\x1b\x7f\u{9b}\n"]);
    let mut out = Harmless(Vec::new());
    write!(out, "{value}").unwrap();
    assert!(out.0.iter().all(u8::is_ascii_graphic));
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&out.0).unwrap(), value);
}
