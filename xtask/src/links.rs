//! Every link of the manual leads to a file, and to a heading of it.

use std::fs;
use std::path::Path;

use crate::tools::root;

fn has_heading(page: &Path, anchor: &str) -> bool {
    let kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    let anchor_of = |line: &str| {
        String::from_iter(line.chars().filter(kept)).trim().to_lowercase().replace(' ', "-")
    };
    fs::read_to_string(page)
        .unwrap()
        .lines()
        .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

#[test]
fn no_link_is_broken() {
    let folders =
        ["", "datasets", "docs/guide", "docs/reference"].map(|folder| root().join(folder));
    let files = folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in files.filter(|file| file.extension().is_some_and(|ending| ending == "md")) {
        // Not inside blocks of code, where a SMILES can look like a link.
        let text = String::from_iter(fs::read_to_string(&page).unwrap().split("```").step_by(2));
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !has_heading(&target, anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
