//! Sections as one self-contained HTML page.

use minijinja::{Environment, context};
use serde::Serialize;

use super::render::unrenderable;
use super::sections::Section;
use super::table::one_line;
use crate::Result;

/// Nobody can read a larger confusion matrix.
const MOST_CLASSES: usize = 100;

#[derive(Serialize)]
pub(super) struct Confusion {
    caption: String,
    classes: Vec<String>,
    /// By true class, and then by predicted class.
    pub counts: Vec<Vec<usize>>,
}

impl Confusion {
    /// Without any graph yet; `None` if there are no classes, or too many.
    pub fn new(caption: &str, classes: &[String]) -> Option<Self> {
        (1..=MOST_CLASSES).contains(&classes.len()).then(|| Self {
            caption: one_line(caption),
            classes: classes.iter().map(|class| one_line(class)).collect(),
            counts: vec![vec![0; classes.len()]; classes.len()],
        })
    }
}

/// Sections with nothing to show are left out.
pub(super) fn page(title: &str, mut sections: Vec<Section>) -> Result<String> {
    sections.retain(|part| {
        !(part.table.is_empty() && part.charts.is_empty() && part.confusions.is_empty())
    });
    let page = context! { title => one_line(title), sections };
    // The name's extension turns escaping on.
    let template = include_str!("../../templates/report.html");
    let text = Environment::new().render_named_str("report.html", template, page);
    Ok(text.map_err(unrenderable)? + "\n")
}
