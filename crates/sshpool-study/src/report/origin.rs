//! What made a study.

use sshpool_data::summary::distinct;

use super::sections::Section;
use super::{Report, Table};
use crate::record::FitHead;

/// Each shard has a command of its own.
const MOST_ROWS: usize = 10;

impl Report {
    pub(super) fn origin(&self) -> Section {
        let mut table = Table::new(&["What", "Value"], [""; 0]);
        let cells = || self.study.cells.iter().filter(|cell| !cell.is_external());
        let fits = || cells().flat_map(|cell| &cell.finished).flat_map(|outer| &outer.fits);
        let device = |fit: &FitHead| match (&*fit.backend, &*fit.device) {
            ("host", _) | (_, "") => fit.backend.clone(),
            (backend, device) => format!("{backend}: {device}"),
        };
        let facts = [
            ("Command", distinct(fits().map(|fit| fit.command.clone()))),
            ("Version", distinct(fits().map(|fit| fit.build.clone()))),
            ("Device", distinct(fits().map(device))),
            ("Seed", distinct(cells().map(|cell| cell.model.seed.to_string()))),
        ];
        for (name, values) in facts {
            let known = values.iter().filter(|value| !value.is_empty());
            known.take(MOST_ROWS).for_each(|value| table.row([name, value], [""; 0]));
            if values.len() > MOST_ROWS {
                table.row([name, &format!("and {} more", values.len() - MOST_ROWS)], [""; 0]);
            }
        }
        for data in self.study.datasets.iter().map(|data| &data.record) {
            table.row([&format!("Digest of {}", data.name), &data.fingerprint], [""; 0]);
            table.row([format!("Folds of {}", data.name), data.describe_folds()], [""; 0]);
        }
        Section::new("What made it", "", table)
    }
}
