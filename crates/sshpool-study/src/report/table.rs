//! A table of text, and how each markup keeps that text from acting as markup.

use serde::Serialize;

/// Label columns, aligned left, and then figures, aligned right.
#[derive(Serialize)]
pub(crate) struct Table {
    labels: usize,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(labels: &[&str], figures: impl IntoIterator<Item: ToString>) -> Self {
        Self { labels: labels.len(), header: cells(labels, figures), rows: Vec::new() }
    }

    /// Adds a row; missing figures stay blank.
    pub fn row(
        &mut self,
        labels: impl IntoIterator<Item: ToString>,
        figures: impl IntoIterator<Item: ToString>,
    ) {
        let mut row = cells(labels, figures);
        row.resize(self.header.len(), String::new());
        self.rows.push(row);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }

    fn alignment<'a>(&self, left: &'a str, right: &'a str) -> Vec<&'a str> {
        (0..self.header.len())
            .map(|column| if column < self.labels { left } else { right })
            .collect()
    }

    pub fn text(&self) -> String {
        let width =
            |column: usize| self.lines().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.header.len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let padded = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                let gap = " ".repeat(width - cell.chars().count());
                if column < self.labels {
                    format!("{cell}{gap}  ")
                } else {
                    format!("{gap}{cell}  ")
                }
            });
            format!("{}\n", padded.collect::<String>().trim_end())
        };
        self.lines().map(line).collect()
    }

    pub fn markdown(&self) -> String {
        let line = |row: &Vec<String>| format!("| {} |\n", join(row, markdown, " | "));
        let rule = format!("|{}|\n", self.alignment(":--", "--:").join("|"));
        line(&self.header) + &rule + &self.rows.iter().map(line).collect::<String>()
    }

    pub fn latex(&self) -> String {
        let line = |row: &Vec<String>| format!("{} \\\\\n", join(row, latex, " & "));
        format!(
            "\\begin{{longtable}}[l]{{{}}}\n\\hline\n{}\\hline\n\\endhead\n{}\\hline\n\\end{{longtable}}\n",
            self.alignment("l", "r").concat(),
            line(&self.header),
            self.rows.iter().map(line).collect::<String>()
        )
    }
}

fn cells(
    labels: impl IntoIterator<Item: ToString>,
    figures: impl IntoIterator<Item: ToString>,
) -> Vec<String> {
    let labels = labels.into_iter().map(|label| label.to_string());
    labels
        .chain(figures.into_iter().map(|figure| figure.to_string()))
        .map(|cell| one_line(&cell))
        .collect()
}

fn join(row: &[String], escape: fn(&str) -> String, separator: &str) -> String {
    row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(separator)
}

/// Control characters would break a row, steer a terminal, or be invalid XML.
pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub(super) fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// A character that plain pdfLaTeX cannot set appears as its code point.
pub(super) fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '"' => "\\texttt{\"}".into(),
        '²' => "$^2$".into(),
        '±' => "$\\pm$".into(),
        // The end of the row before would take these as its options.
        '[' | ']' | '*' => format!("{{{c}}}"),
        ' '..='~' => c.to_string(),
        'À'..='ÿ' if !"ÐÞðþ×÷".contains(c) => c.to_string(),
        _ => format!("(U+{:04X})", u32::from(c)),
    };
    text.chars().map(escape).collect::<String>().replace("--", "-{}-")
}
