//! What only the page shows of each data set: curves, and confusion matrices.

use super::chart::{Chart, Point};
use super::outcomes::{
    CALIBRATION, MOST_OUTPUTS, Outcomes, View, calibration_chart, outputs_to_show,
    predicted_against_true, ranking_charts, thinned,
};
use super::page::Confusion;
use super::sections::Section;
use super::summary::means_by_place;
use super::{CellResult, Report};
use crate::Result;
use crate::record::{DataRecord, FitBody};
use crate::results::{Cell, Source};
use sshpool_data::TaskKind;

type Curve = fn(&FitBody) -> &[f32];

const CURVES: [(&str, Curve, f64); 3] = [
    ("Training loss", |body| &body.train_loss, 1.0),
    ("Validation loss", |body| &body.valid_loss, 1.0),
    ("Validation accuracy (%)", |body| &body.valid_accuracy, 100.0),
];

impl Report {
    /// Reads the chosen fits in full, one cell at a time.
    pub(super) fn closeups(&self, data: &DataRecord) -> Result<Vec<Section>> {
        let mut curves = CURVES.map(|(name, ..)| Chart {
            title: data.name.clone(),
            ..Chart::new("Epoch", name, Vec::new())
        });
        let (mut confusions, mut outcomes) = (Vec::new(), Vec::new());
        let cells = self.results.iter().zip(&self.study.cells);
        for (result, cell) in
            cells.filter(|(result, _)| result.dataset == data.name && result.fits > 0)
        {
            let bodies = cell.finished.iter().filter_map(|outer| outer.body(data).transpose());
            let bodies: Vec<FitBody> = bodies.collect::<Result<_>>()?;
            for (chart, (_, curve, scale)) in curves.iter_mut().zip(CURVES) {
                let rows: Vec<&[f32]> = bodies.iter().map(curve).collect();
                chart.series.push(self.series(result, mean_curve(&rows, scale)));
            }
            if !self.options.validation {
                confusions.extend(confusion(result, cell, &bodies));
                outcomes.push((result, first_repeat(cell, bodies)));
            }
        }
        let name = &data.name;
        let learning = "Means over the chosen fits, for as long as at least half of them ran.";
        let confused = "Test graphs of all folds and repeats. A row is a true class and a column a predicted one.";
        Ok(vec![
            Section::of_charts(&format!("Learning curves on {name}"), learning, curves),
            self.predictions(data, &outcomes),
            Section {
                confusions,
                ..Section::of_charts(&format!("Confusion matrices on {name}"), confused, [])
            },
        ])
    }

    fn predictions(&self, data: &DataRecord, models: &[(&CellResult, Outcomes)]) -> Section {
        let views = |outputs: std::ops::Range<usize>| -> Vec<View> {
            let looks = models.iter().map(|(result, _)| self.series(result, Vec::new()));
            let all = looks.zip(models);
            all.map(|(look, (_, outcomes))| View {
                name: look.name,
                colour: look.colour,
                outcomes,
                outputs: outputs.clone(),
            })
            .collect()
        };
        let mut note =
            String::from("The test graphs of the first repeat, with all its folds together.");
        let charts: Vec<_> = if data.task == TaskKind::Regression {
            note += " A chart shows up to 500 of them for each model.";
            let targets = data.targets.iter().enumerate().take(MOST_OUTPUTS);
            targets.map(|(at, name)| predicted_against_true(name, &views(at..at + 1))).collect()
        } else {
            let outputs = outputs_to_show(data.task, data.outputs());
            match data.classes.get(outputs.start).filter(|_| outputs.len() == 1) {
                Some(class) => note += &format!(" The class {class} counts as positive."),
                None if outputs.len() > 1 => {
                    note += " All classes or targets are pooled, so the areas are not the means in the tables."
                }
                None => {}
            }
            note += CALIBRATION;
            let views = views(outputs);
            ranking_charts(&views)
                .into_iter()
                .chain([calibration_chart(data.task, &views)])
                .collect()
        };
        Section::of_charts(&format!("Predictions on {}", data.name), &note, charts)
    }
}

/// It ends where most fits have stopped, since a mean of the last few would mislead.
fn mean_curve(curves: &[&[f32]], scale: f64) -> Vec<Point> {
    let mut lengths: Vec<usize> = curves.iter().map(|curve| curve.len()).collect();
    lengths.sort_unstable();
    let length = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
    let means = (1..).zip(means_by_place(curves)).take(length);
    thinned(means.map(|(epoch, y)| Point::at(f64::from(epoch), y * scale)).collect())
}

/// Another tool's cell has no `bodies`, and so no outcomes.
fn first_repeat(cell: &Cell, bodies: Vec<FitBody>) -> Outcomes {
    let mut outcomes = Outcomes::default();
    for (outer, body) in
        cell.finished.iter().zip(bodies).filter(|(outer, _)| outer.fold.repeat == 0)
    {
        outcomes.targets.extend(cell.data.record.targets_of(&outer.fold.split.test));
        outcomes.predictions.extend(body.test_probabilities);
    }
    outcomes
}

/// Summed over all outer folds.
fn confusion(result: &CellResult, cell: &Cell, bodies: &[FitBody]) -> Option<Confusion> {
    let data = &cell.data.record;
    let mut confusion = Confusion::new(&result.label(), &data.classes)?;
    for (index, outer) in cell.finished.iter().enumerate() {
        let predictions = match &outer.source {
            Source::External(predictions) => predictions.clone(),
            Source::File(_) => {
                let FitBody { test_probabilities, thresholds, .. } = &bodies[index];
                test_probabilities.iter().map(|row| thresholds.class(row)).collect()
            }
        };
        for (label, prediction) in
            data.labels_of(&outer.fold.split.test).into_iter().zip(predictions)
        {
            confusion.counts[label][prediction] += 1;
        }
    }
    Some(confusion)
}
