//! Each fit has its own observers, and its own way to stop.

use std::sync::{Arc, Barrier, Mutex};

use sshpool_fit::{Error, Event, Observer, Stop};

use crate::support::{AfterEpoch, quick, toy};

#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Observer for Log {
    fn hear(&self, event: &Event) {
        self.0.lock().unwrap().push(match event {
            Event::Note(text) | Event::Warning(text) => text.split(' ').next().unwrap().into(),
            Event::Steps { done, graphs, .. } => format!("{done}/{graphs}"),
            Event::Epoch { epoch, epochs, .. } => format!("epoch {epoch}/{epochs}"),
            other => format!("{other:?}"),
        });
    }
}

#[test]
fn one_of_two_running_fits_is_stopped_and_the_other_is_untouched() {
    let (graphs, both_under_way) = (toy(0..60), Arc::new(Barrier::new(2)));
    let stops = [Stop::default(), Stop::default()];
    let fits = stops.clone().map(|own| {
        let (barrier, first) = (both_under_way.clone(), stops[0].clone());
        quick("sshpool").observer(own).observer(AfterEpoch(move |epoch| {
            if epoch == 3 {
                barrier.wait();
                first.stop();
            }
        }))
    });
    let [stopped, whole] = std::thread::scope(|scope| {
        fits.each_ref()
            .map(|fit| scope.spawn(|| fit.run(&graphs).unwrap()))
            .map(|fit| fit.join().unwrap())
    });
    assert_eq!((stopped.interrupted, stopped.epochs.len()), (true, 3));
    // Calibration comes after the last epoch, and lowers the loss on its own graphs.
    assert!(stopped.valid.loss <= stopped.epochs[stopped.best_epoch - 1].valid_loss);
    assert!(!whole.interrupted);
    let alone = quick("sshpool").run(&graphs).unwrap();
    assert!(whole.model.to_bytes().unwrap() == alone.model.to_bytes().unwrap());
}

#[test]
fn a_fit_that_is_stopped_at_once_has_no_model() {
    let stop = Stop::default();
    stop.stop();
    assert!(matches!(quick("gin").observer(stop).run(&toy(0..60)), Err(Error::Stopped)));
}

#[test]
fn an_observer_hears_warnings_notes_steps_and_epochs_in_order() {
    let log = Arc::new(Log::default());
    let fit = quick("gin").epochs(2).set("train.batch_size", 1).set("model.ratio", 0.1);
    let fitted = fit.observer(log.clone()).run(&toy(0..60)).unwrap();
    let heard = [
        "task:",
        "model.ratio",
        "node",
        "32/48",
        "48/48",
        "epoch 1/2",
        "32/48",
        "48/48",
        "epoch 2/2",
    ];
    assert_eq!(*log.0.lock().unwrap(), heard);
    assert_eq!(fitted.warnings, ["model.ratio has no effect: it is not read by gin"]);
}
