//! Splits into training, validation and test graphs: drawn from a seed, or read from a file.

mod deal;

use std::path::Path;

use deal::{Dealer, without};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Dataset, Part, Result,
    error::{Place, ensure, invalid},
    read,
    summary::differ,
    text::{counted, listed, quoted},
};

/// Three disjoint sets of positions in [`Dataset::graphs`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// These fit the weights.
    pub train: Vec<usize>,
    /// These choose the epoch and the config.
    pub valid: Vec<usize>,
    /// These score the result, and choose nothing.
    pub test: Vec<usize>,
}

/// One or more splits of the usable graphs. No group lies on two sides of a split.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folds {
    /// A split for each fold.
    pub splits: Vec<Split>,
    /// What the user should know about them.
    pub warnings: Vec<String>,
}

/// A fold in the files of Errica et al. (2020).
#[derive(Serialize, Deserialize)]
struct StoredFold {
    test: Vec<usize>,
    model_selection: Vec<StoredSelection>,
}

#[derive(Serialize, Deserialize)]
struct StoredSelection {
    train: Vec<usize>,
    validation: Vec<usize>,
}

impl Folds {
    /// Stratified folds that test each graph once; a tenth of each training part validates.
    pub fn stratified(dataset: &Dataset, folds: usize, seed: u64) -> Result<Self> {
        ensure!(folds >= 2, "cross-validation needs 2 folds or more, not {folds}");
        let mut dealer = Dealer::new(dataset, seed)?;
        let usable = dataset.usable();
        let units = dealer.units(&usable).len();
        ensure!(folds <= units, "{folds} folds are too many for {}", dealer.describe(units));
        let mut splits = Vec::new();
        for test in dealer.deal(&usable, folds) {
            let (train, valid) = dealer.set_aside(&without(&usable, &test), 10)?;
            splits.push(Split { train, valid, test });
        }
        let mut sizes = vec![0; dataset.classes().len()];
        usable.iter().filter_map(|&graph| dataset.class_of(graph)).for_each(|at| sizes[at] += 1);
        let rare: Vec<_> = dataset.classes().iter().zip(sizes).filter(|c| c.1 < folds).collect();
        let mut warnings = Vec::from_iter(hint_at_scaffolds(dataset));
        if !rare.is_empty() {
            let names = listed(rare.iter().map(|(name, _)| name));
            warnings.push(format!(
                "classes with fewer graphs than the {folds} folds are missing from some: {names}"
            ));
        }
        if dataset.graphs().iter().any(|graph| graph.part().is_some()) {
            warnings
                .push("cross-validation draws its own folds; the data's split is not used, unless you give --own-split".into());
        }
        Self::checked(dataset, splits, warnings)
    }

    /// One split: the data's own if it has one, or else a stratified 80/10/10.
    ///
    /// The data's own gives way if it divides a group of `data.group_by`.
    pub fn holdout(dataset: &Dataset, seed: u64) -> Result<Self> {
        let (mut dealer, usable) = (Dealer::new(dataset, seed)?, dataset.usable());
        let mut warnings = Vec::from_iter(hint_at_scaffolds(dataset));
        if usable.iter().any(|&graph| dataset.graphs()[graph].part().is_some()) {
            let is_divided = |unit: &Vec<usize>| {
                let parts = unit.iter().filter_map(|&graph| dataset.graphs()[graph].part());
                differ(parts)
            };
            let divided = dealer.units(&usable).into_iter().filter(is_divided).count();
            if divided == 0 || dataset.config().group_by.is_none() {
                return Self::own(dataset, seed);
            }
            warnings.push(format!(
                "the data's own split divides {} of --group-by, so another is drawn",
                counted(divided, "group")
            ));
        }
        let (train, test) = dealer.set_aside(&usable, 10)?;
        let (train, valid) = dealer.set_aside(&train, 9)?;
        Self::checked(dataset, vec![Split { train, valid, test }], warnings)
    }

    /// One split without test graphs, for a model that is tested elsewhere: a tenth validates.
    pub fn without_test(dataset: &Dataset, seed: u64) -> Result<Self> {
        let (train, valid) = Dealer::new(dataset, seed)?.set_aside(&dataset.usable(), 10)?;
        Self::checked(dataset, vec![Split { train, valid, test: Vec::new() }], Vec::new())
    }

    /// The data's own split. A part that it lacks is a tenth of its training graphs.
    pub fn own(dataset: &Dataset, seed: u64) -> Result<Self> {
        let (mut dealer, usable) = (Dealer::new(dataset, seed)?, dataset.usable());
        let those = |part| -> Vec<_> {
            usable.iter().copied().filter(|&graph| dataset.graphs()[graph].part() == part).collect()
        };
        ensure!(
            those(None).len() < usable.len(),
            "{} has no split of its own; that is a column `split` of train, valid and test",
            quoted(dataset.name())
        );
        let [mut train, mut valid, mut test] =
            [Part::Train, Part::Valid, Part::Test].map(Some).map(those);
        let mut warnings = Vec::new();
        ensure!(!train.is_empty(), "the split column marks no labelled graph as `train`");
        if test.is_empty() {
            (train, test) = dealer.set_aside(&train, 10)?;
            warnings.push(
                "the data's split has no labelled test graphs; a tenth of its training graphs test"
                    .into(),
            );
        }
        if valid.is_empty() {
            (train, valid) = dealer.set_aside(&train, 10)?;
            warnings.push("the data's split has no validation graphs; a tenth of its training graphs validate".into());
        }
        Self::checked(dataset, vec![Split { train, valid, test }], warnings)
    }

    /// Reads folds in the layout of [`Self::to_json`], and checks that they fit `dataset`.
    pub fn read(path: &Path, dataset: &Dataset) -> Result<Self> {
        let folds = read::document(path).and_then(|text| Self::parse(&text, dataset));
        folds.map_err(|error| error.at(&Place::file(path.display())))
    }

    /// A list of `{"test": [..], "model_selection": [{"train": [..], "validation": [..]}]}`.
    pub fn to_json(&self) -> String {
        let stored = self.splits.iter().cloned().map(|Split { train, valid, test }| StoredFold {
            test,
            model_selection: vec![StoredSelection { train, validation: valid }],
        });
        serde_json::to_string(&stored.collect::<Vec<_>>()).expect("lists of numbers serialise")
    }

    fn parse(text: &str, dataset: &Dataset) -> Result<Self> {
        let stored: Vec<StoredFold> = serde_json::from_str(text).map_err(|cause| {
            invalid!(r#"{cause}; expected a list of {{"test": [..], "model_selection": [{{"train": [..], "validation": [..]}}]}}"#)
        })?;
        ensure!(!stored.is_empty(), "there are no folds");
        let graphs = dataset.graphs().len();
        let (mut splits, mut warnings) = (Vec::new(), Vec::new());
        if stored.iter().any(|fold| fold.model_selection.len() > 1) {
            warnings.push("only the first entry of each `model_selection` is used".into());
        }
        let (mut tested, mut unusable) = (vec![0; graphs], vec![false; graphs]);
        for (fold, StoredFold { test, model_selection }) in stored.into_iter().enumerate() {
            let Some(StoredSelection { train, validation }) = model_selection.into_iter().next()
            else {
                return Err(invalid!("fold {fold} has an empty `model_selection`"));
            };
            let mut parts = [train, validation, test];
            for (part, name) in parts.iter_mut().zip(["training", "validation", "test"]) {
                for &graph in part.iter() {
                    ensure!(
                        graph < graphs,
                        "fold {fold} names graph {graph}, but {} has {}, numbered from 0",
                        quoted(dataset.name()),
                        counted(graphs, "graph")
                    );
                    unusable[graph] = !dataset.is_usable(graph);
                }
                part.retain(|&graph| !unusable[graph]);
                ensure!(!part.is_empty(), "fold {fold} has no labelled {name} graphs");
            }
            let [train, valid, test] = parts;
            test.iter().for_each(|&graph| tested[graph] += 1);
            splits.push(Split { train, valid, test });
        }
        let unusable = unusable.iter().filter(|&&unusable| unusable).count();
        if unusable > 0 {
            warnings.push(format!(
                "the folds name {} without a label or nodes; left out",
                counted(unusable, "graph")
            ));
        }
        let uneven = dataset.usable().iter().filter(|&&graph| tested[graph] != 1).count();
        if splits.len() > 1 && uneven > 0 {
            warnings.push(format!(
                "the folds test {} more than once or never",
                counted(uneven, "graph")
            ));
        }
        Self::checked(dataset, splits, warnings)
    }

    /// Refuses overlaps and divided groups, and notes graphs and classes that training misses.
    fn checked(dataset: &Dataset, splits: Vec<Split>, mut warnings: Vec<String>) -> Result<Self> {
        let usable = dataset.usable().len();
        let (mut left_out, mut untrained) = (0, vec![false; dataset.classes().len()]);
        for (fold, Split { train, valid, test }) in splits.iter().enumerate() {
            let name = if splits.len() == 1 { "the split".into() } else { format!("fold {fold}") };
            let mut seen = vec![false; dataset.graphs().len()];
            let mut groups = FxHashMap::default();
            for (graphs, part) in [(train, "training"), (valid, "validation"), (test, "test")] {
                for &graph in graphs {
                    ensure!(!seen[graph], "{name} names graph {graph} twice");
                    seen[graph] = true;
                    let Some(group) = dataset.graphs()[graph].group() else { continue };
                    let (first, other) = *groups.entry(group).or_insert((part, graph));
                    ensure!(
                        first == part,
                        "{name} of {} has both {first} and {part} graphs of the group {}, such as \
                         {}; a given split cannot be regrouped, so leave out the split or the groups",
                        quoted(dataset.name()),
                        quoted(group),
                        listed([other, graph].map(|graph| dataset.graphs()[graph].id()))
                    );
                }
            }
            left_out = left_out.max(usable - train.len() - valid.len() - test.len());
            let mut missing = vec![true; untrained.len()];
            train
                .iter()
                .filter_map(|&graph| dataset.class_of(graph))
                .for_each(|c| missing[c] = false);
            untrained.iter_mut().zip(missing).for_each(|(ever, now)| *ever |= now);
        }
        if left_out > 0 {
            warnings.push(format!("a split leaves out {}", counted(left_out, "labelled graph")));
        }
        if untrained.contains(&true) {
            let names = dataset.classes().iter().zip(untrained).filter(|c| c.1).map(|c| c.0);
            warnings
                .push(format!("a split has no training graph of the classes {}", listed(names)));
        }
        Ok(Self { splits, warnings })
    }
}

fn hint_at_scaffolds(dataset: &Dataset) -> Option<String> {
    let is_random = dataset.is_molecules() && dataset.graphs().iter().all(|g| g.group().is_none());
    is_random.then(|| {
        "a random split puts similar molecules on both sides, and flatters the model; \
         --group-by scaffold keeps them together"
            .into()
    })
}
