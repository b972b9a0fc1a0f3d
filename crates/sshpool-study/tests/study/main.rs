//! Whole studies, with a made-up trainer.

mod fake;
mod reports;
mod selection;
mod storage;

#[test]
fn scores_keep_their_released_paths() {
    use sshpool_study::{Metric, Scores, most_probable};

    assert_eq!(most_probable(&[0.2, 0.8]), 1);
    assert_eq!(Scores::new(2, &[1], &[vec![0.2, 0.8]]).value(Metric::Accuracy), Some(1.0));
}
