//! What is said of each graph, as named fields that CSV and JSON both show.

use serde::Serialize;
use sshpool_data::{Region, Task, TaskKind, Thresholds, spreadsheet_safe};
use sshpool_nn::{Description, Prediction};

#[derive(Clone, Copy)]
pub enum Product {
    Predictions { level: Option<f64> },
    Vectors { width: usize },
}

/// The fields of one model's rows.
pub struct Answer<'a> {
    pub product: Product,
    pub task: &'a dyn Task,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    /// Its key in JSON.
    pub key: &'static str,
    /// Its columns in CSV. With `is_list`, JSON has a list of as many values, and else the one.
    pub columns: Vec<String>,
    pub is_list: bool,
    pub values: Values<'a>,
}

type Values<'a> = Box<dyn Fn(&Prediction) -> Vec<Value<'a>> + 'a>;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    /// JSON has `null` for an infinite one.
    Number(f32),
    Flag(u8),
    Class(&'a str),
    Classes(Vec<&'a str>),
    Flags(Vec<u8>),
}

impl Value<'_> {
    /// The members of a set are parted by `|`.
    pub fn cell(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::Class(class) => spreadsheet_safe(class).into(),
            Self::Classes(classes) => {
                // `-1|1` would need a guard, and `1|-1` does not.
                let mut classes = classes.clone();
                classes.sort_by_key(|class| class.starts_with(['-', '+']));
                spreadsheet_safe(&classes.join("|")).into()
            }
            Self::Flags(flags) => Vec::from_iter(flags.iter().map(u8::to_string)).join("|"),
        }
    }
}

fn numbers<'a>(values: &[f32]) -> Vec<Value<'a>> {
    values.iter().copied().map(Value::Number).collect()
}

impl<'a> Field<'a> {
    fn one(key: &'static str, values: impl Fn(&Prediction) -> Vec<Value<'a>> + 'a) -> Self {
        Self { key, columns: vec![key.into()], is_list: false, values: Box::new(values) }
    }

    /// `KEY_NAME` for each target, or `KEY` alone for the only target of a regression.
    fn each(
        key: &'static str,
        task: &dyn Task,
        values: impl Fn(&Prediction) -> Vec<Value<'a>> + 'a,
    ) -> Self {
        if task.kind() == TaskKind::Regression && task.outputs() == 1 {
            return Self::one(key, values);
        }
        let columns = task.names().iter().map(|name| format!("{key}_{name}")).collect();
        Self { key, columns, is_list: true, values: Box::new(values) }
    }
}

impl Product {
    pub fn for_model<'a>(self, description: &'a Description, task: &'a dyn Task) -> Answer<'a> {
        let fields = match self {
            Self::Vectors { width } => {
                let columns = (0..width).map(|at| format!("e_{at}")).collect();
                vec![Field {
                    key: "embedding",
                    columns,
                    is_list: true,
                    values: Box::new(|found| numbers(&found.embedding)),
                }]
            }
            Self::Predictions { level } => {
                let mut fields = predictions(task, &description.thresholds);
                fields.extend(
                    (description.model.ensemble > 1 && description.members.len() > 1)
                        .then(|| spread(task)),
                );
                fields.extend(level.into_iter().flat_map(|_| confidence(task)));
                fields
            }
        };
        Answer { product: self, task, fields }
    }
}

fn predictions<'a>(task: &'a dyn Task, thresholds: &'a Thresholds) -> Vec<Field<'a>> {
    let values = |found: &Prediction| numbers(found.values());
    let probabilities = Field { key: "probabilities", ..Field::each("p", task, values) };
    let decisions = move |found: &Prediction| {
        (0..task.outputs())
            .map(|at| Value::Flag(thresholds.is_one(at, found.values()).into()))
            .collect()
    };
    match task.kind() {
        TaskKind::Multiclass => {
            vec![
                Field::one("prediction", move |found| {
                    vec![Value::Class(&task.names()[found.class()])]
                }),
                probabilities,
            ]
        }
        TaskKind::Multilabel if thresholds.is_empty() => vec![probabilities],
        TaskKind::Multilabel => vec![probabilities, Field::each("prediction", task, decisions)],
        TaskKind::Regression => vec![Field::each("prediction", task, values)],
    }
}

/// Of classes, it is that of the predicted one's probability.
fn spread<'a>(task: &dyn Task) -> Field<'a> {
    match task.kind() {
        TaskKind::Multiclass => {
            Field::one("spread", |found| vec![Value::Number(found.spread()[found.class()])])
        }
        _ => Field::each("spread", task, |found| numbers(&found.spread())),
    }
}

fn confidence<'a>(task: &'a dyn Task) -> Vec<Field<'a>> {
    // `end` picks the low or the high one of an interval.
    let region = move |end: usize| {
        move |found: &Prediction| match &found.region {
            Some(Region::Classes(classes)) => {
                vec![Value::Classes(classes.iter().map(|&at| &*task.names()[at]).collect())]
            }
            Some(Region::Labels(each)) => {
                let possible = |may_be: &[bool; 2]| {
                    (0..2).filter(|&value| may_be[usize::from(value)]).collect()
                };
                each.iter().map(|may_be| Value::Flags(possible(may_be))).collect()
            }
            Some(Region::Intervals(each)) => {
                each.iter().map(|ends| Value::Number(ends[end])).collect()
            }
            None => Vec::new(),
        }
    };
    let mut fields = match task.kind() {
        TaskKind::Multiclass => vec![Field::one("set", region(0))],
        TaskKind::Multilabel => vec![Field::each("set", task, region(0))],
        TaskKind::Regression => {
            vec![Field::each("low", task, region(0)), Field::each("high", task, region(1))]
        }
    };
    fields.push(Field::one("unfamiliar", |found| {
        vec![Value::Flag((found.unfamiliar == Some(true)).into())]
    }));
    fields
}
