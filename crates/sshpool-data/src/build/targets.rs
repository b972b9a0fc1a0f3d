//! Targets while they are read, and the decision which task they make.

use super::DatasetBuilder;
use crate::{
    Result, TaskKind,
    error::{Place, ensure, invalid},
    limits,
    text::{
        counted, is_fraction, listed, means_missing, number, quoted, same_label, seems_numeric,
        target_position,
    },
    token::{Token, bare_label, truth},
};

/// The targets of a data set in the making.
#[derive(Clone, Default)]
pub(crate) struct Targets {
    /// What picks each target: a name, or a position among unnamed ones. None takes all of those.
    pub picks: Vec<String>,
    columns: Vec<TargetColumn>,
}

#[derive(Clone, Default)]
struct TargetColumn {
    name: String,
    is_seen: bool,
    has_fraction: bool,
    /// The first value that is no number, or is marked as a string.
    word: Option<(Place, String)>,
    /// The first number other than 0 and 1.
    quantity: Option<(Place, String)>,
}

impl Targets {
    pub fn new(picks: &[String]) -> Self {
        Self { picks: picks.to_vec(), columns: picks.iter().cloned().map(column).collect() }
    }

    /// The same targets, for the next chunk.
    pub fn emptied(&self) -> Self {
        let names = self.columns.iter().map(|old| old.name.clone());
        Self { picks: self.picks.clone(), columns: names.map(column).collect() }
    }

    /// The position of the pick of this name, in any letter case.
    pub fn pick_named(&self, name: &str) -> Option<usize> {
        self.picks.iter().position(|pick| pick.trim().eq_ignore_ascii_case(name))
    }

    /// Whether a graph's list of unnamed targets is read.
    pub fn wants_unnamed(&self) -> bool {
        self.picks.is_empty() || self.picks.iter().any(|pick| target_position(pick).is_some())
    }

    /// The first pick that no graph has had.
    pub fn unseen(&self) -> Option<&str> {
        let mut picked = self.picks.iter().zip(&self.columns);
        picked.find(|(_, column)| !column.is_seen).map(|(pick, _)| pick.as_str())
    }

    /// Makes the targets so far those of a regression, though they are whole numbers.
    pub fn take_as_quantities(&mut self) {
        self.columns.iter_mut().for_each(|column| column.has_fraction = true);
    }

    fn task_by_values(&self) -> TaskKind {
        match &self.columns[..] {
            [only] if only.has_fraction => TaskKind::Regression,
            [] | [_] => TaskKind::Multiclass,
            all if all.iter().all(|column| column.quantity.is_none()) => TaskKind::Multilabel,
            _ => TaskKind::Regression,
        }
    }
}

fn column(name: String) -> TargetColumn {
    TargetColumn { name, ..TargetColumn::default() }
}

/// Whether a target's text says that it is not measured.
pub(crate) fn is_unmeasured(text: &str) -> bool {
    text.is_empty() || text.eq_ignore_ascii_case("nan") || means_missing(text)
}

/// A target's text as a number. `true` and `false` are 1 and 0.
pub(crate) fn target_number(text: &str) -> Option<f64> {
    // Adding zero turns -0 into 0.
    number(text).or(truth(text).map(f64::from)).map(|value| value + 0.0)
}

impl DatasetBuilder {
    /// Sets the targets from a list of unnamed ones, among which `--target` picks by position.
    pub(crate) fn set_targets<T: Token>(&mut self, graph: usize, values: &[T]) -> Result<()> {
        if values.iter().all(|value| value.text().is_empty()) {
            let picks = self.targets.picks.iter().zip(&mut self.targets.columns);
            picks.for_each(|(pick, column)| column.is_seen |= target_position(pick).is_some());
            return Ok(());
        }
        let picks = self.targets.picks.len();
        if picks == 0 {
            let name = |at: usize| if values.len() == 1 { "y".into() } else { at.to_string() };
            return self.set_all_targets(graph, values, name);
        }
        let positions = self.targets.picks.iter().filter_map(|pick| target_position(pick));
        let has_just_picks = values.len() == picks && positions.max() >= Some(picks);
        for pick in 0..picks {
            let asked = &self.targets.picks[pick];
            let value = match target_position(asked) {
                // New graphs may have just the targets that were picked.
                Some(_) if self.predicting && has_just_picks => values.get(pick),
                Some(position) => values.get(position),
                None if self.predicting || self.targets.wants_unnamed() => continue,
                None => None,
            };
            let value = value.ok_or_else(|| {
                let (asked, count) = (quoted(asked), counted(values.len(), "target"));
                invalid!("there is no target {asked}, only {count} numbered from 0")
            })?;
            self.set_target(graph, pick, value)?;
        }
        Ok(())
    }

    /// Sets a target that `--target` has picked by name. If it is the only one, it may be a list.
    pub(crate) fn set_picked_target<T: Token>(
        &mut self,
        graph: usize,
        pick: usize,
        values: &[T],
    ) -> Result<()> {
        let name = self.targets.picks[pick].clone();
        match values {
            [] => self.set_target(graph, pick, &""),
            [only] if only.text().is_empty() => self.set_target(graph, pick, only),
            _ if self.targets.picks.len() == 1 => {
                let is_list = values.len() > 1;
                let name = |at: usize| if is_list { format!("{name}.{at}") } else { name.clone() };
                self.set_all_targets(graph, values, name)
            }
            [only] => self.set_target(graph, pick, only),
            _ => {
                Err(invalid!("the target {} is a list, so it must be the only one", quoted(&name)))
            }
        }
    }

    /// Every value is a target. The first graph that has any gives their number and their names.
    pub(crate) fn set_all_targets<T: Token>(
        &mut self,
        graph: usize,
        values: &[T],
        name: impl Fn(usize) -> String,
    ) -> Result<()> {
        limits::TARGETS.check(values.len())?;
        // A model of classes has no use for several values, and they need not stop a prediction.
        if self.predicting && self.config.task == Some(TaskKind::Multiclass) && values.len() > 1 {
            return Ok(());
        }
        let known = self.targets.columns.len();
        if known != values.len() {
            let is_first = self.heads.iter().all(|head| head.targets.is_empty());
            if !is_first && self.predicting {
                return Ok(());
            }
            ensure!(
                is_first,
                "this graph has {}, but earlier ones have {known}; write null or a blank for one \
                 that is not measured, or pick with --target",
                counted(values.len(), "target")
            );
            self.targets.columns = (0..values.len()).map(|at| column(name(at))).collect();
        }
        (0..).zip(values).try_for_each(|(at, value)| self.set_target(graph, at, value))
    }

    /// Keeps a value both as a class and as a number, until all of them decide the task.
    fn set_target(&mut self, graph: usize, at: usize, token: &impl Token) -> Result<()> {
        let (text, width) = (token.text().trim(), self.targets.columns.len());
        limits::TARGET_CELLS.check(self.heads.len().saturating_mul(width))?;
        if at == 0 {
            self.set_label(graph, token);
        }
        let column = &mut self.targets.columns[at];
        column.is_seen = true;
        if is_unmeasured(text) {
            return Ok(());
        }
        let targets = &mut self.heads[graph].targets;
        targets.resize(width, f64::NAN);
        let here = || (self.place.clone(), text.to_owned());
        match target_number(text).filter(|_| !token.is_string() || self.config.task.is_some()) {
            Some(value) => {
                targets[at] = value;
                column.has_fraction |= value.fract() != 0.0;
                if value != 0.0 && value != 1.0 {
                    column.quantity.get_or_insert_with(here);
                }
            }
            None => {
                // In a table of molecules, `1,5` or `12%` is a quantity gone wrong, and no class.
                column.has_fraction |= self.is_molecules && seems_numeric(text);
                column.word.get_or_insert_with(here);
            }
        }
        Ok(())
    }

    pub(crate) fn set_label(&mut self, graph: usize, token: &impl Token) {
        let text = token.text().trim();
        // The class may be "2.10", which a table cannot mark as a string.
        let label = match (self.has_first_rules(), token.is_string() || is_fraction(text)) {
            (true, _) => same_label(text),
            (false, true) => text.to_owned(),
            (false, false) => bare_label(text),
        };
        let blank = label.is_empty() || label.eq_ignore_ascii_case("nan");
        self.heads[graph].label = (!blank).then_some(label);
    }

    /// In a format that names its targets, fails if one that was picked is in no graph.
    pub(crate) fn check_targets_seen(&self) -> Result<()> {
        match self.targets.unseen().filter(|_| !self.predicting) {
            Some(pick) => Err(invalid!("no graph has the target {}", quoted(pick))),
            None => Ok(()),
        }
    }

    /// Decides the task, and leaves each graph with a label or with numbers. Also returns their names.
    pub(super) fn settle_targets(&mut self) -> Result<(TaskKind, Vec<String>)> {
        let task = self.config.task.unwrap_or_else(|| self.targets.task_by_values());
        let names: Vec<_> = self.targets.columns.iter().map(|column| column.name.clone()).collect();
        for (at, pick) in self.targets.picks.iter().enumerate() {
            ensure!(
                self.targets.pick_named(pick.trim()) == Some(at),
                "the target {} is named twice",
                quoted(pick)
            );
        }
        if task == TaskKind::Multiclass {
            ensure!(
                names.len() < 2,
                "a graph has one class, but there are several targets ({}); --target picks one",
                listed(&names)
            );
            self.heads.iter_mut().for_each(|head| head.targets = Vec::new());
            return Ok((task, Vec::new()));
        }
        ensure!(
            self.predicting || !names.is_empty() || self.heads.iter().all(|h| h.label.is_none()),
            "the task is {task}, but these graphs have classes"
        );
        for column in self.targets.columns.clone() {
            self.check_numbers(task, &column)?;
        }
        for head in &mut self.heads {
            head.label = None;
            head.targets.resize(names.len(), f64::NAN);
            if task == TaskKind::Multilabel {
                let others = head.targets.iter_mut().filter(|value| ![0.0, 1.0].contains(*value));
                others.for_each(|value| *value = f64::NAN);
            }
        }
        Ok((task, names))
    }

    fn check_numbers(&mut self, task: TaskKind, column: &TargetColumn) -> Result<()> {
        let (fault, wanted) = match task {
            TaskKind::Multilabel => (column.word.as_ref().or(column.quantity.as_ref()), "0 or 1"),
            _ => (column.word.as_ref(), "a number"),
        };
        let Some((place, text)) = fault else { return Ok(()) };
        let (shown, name) = (quoted(text), quoted(&column.name));
        let cause = match target_number(text).filter(|_| column.word.is_some()) {
            Some(_) => format!("{shown} in the target {name} is a string, and so a class"),
            None if text.parse::<f64>().is_ok_and(|value| value.abs() > f32::MAX.into()) => {
                format!("{shown} in the target {name} is beyond the limit of 3.4e38")
            }
            None => format!("{shown} in the target {name} is not {wanted}"),
        };
        if self.predicting || self.config.skip_bad {
            self.warn(format!("{place}: {cause}; such values count as not measured"));
            return Ok(());
        }
        let form = if task == TaskKind::Multilabel { wanted } else { "numbers like 1234.5" };
        let error = invalid!(
            "{cause}, but the task is {task}; write {form} and leave a value that is not \
             measured blank, or say what is meant with --task and --target"
        );
        Err(error.at(place))
    }
}
