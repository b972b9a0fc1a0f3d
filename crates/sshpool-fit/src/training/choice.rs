//! Which epoch to keep, and when to give up on a better one.

use serde::{Deserialize, Serialize};

/// Follows the best epoch; of equals, the latest.
#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    /// Before this epoch, the best so far is kept only in case the fit is stopped.
    first_eligible: usize,
    /// 0 never gives up.
    patience: usize,
    best_merit: f64,
    last_gain: usize,
    /// From 1.
    pub best_epoch: usize,
}

impl Choice {
    pub fn new(first_eligible: usize, patience: usize) -> Self {
        Self { first_eligible, patience, best_merit: f64::MIN, last_gain: 0, best_epoch: 0 }
    }

    pub fn consider(&mut self, epoch: usize, merit: f64) {
        if merit > self.best_merit || epoch == self.first_eligible {
            (self.best_merit, self.last_gain) = (merit, epoch);
        }
        if merit == self.best_merit {
            self.best_epoch = epoch;
        }
    }

    pub fn has_lost_patience(&self, epoch: usize) -> bool {
        self.patience > 0 && epoch - self.last_gain >= self.patience
    }
}

#[test]
fn the_latest_of_the_best_eligible_epochs_is_kept() {
    let after = |first_eligible, patience| {
        let mut choice = Choice::new(first_eligible, patience);
        (1..).zip([0.9, 0.5, 0.7, 0.7, 0.6]).for_each(|(at, merit)| choice.consider(at, merit));
        (choice.best_epoch, choice.has_lost_patience(5))
    };
    assert_eq!([after(0, 0), after(2, 0), after(5, 0)], [(1, false), (4, false), (5, false)]);
    assert_eq!([after(0, 4), after(0, 5)], [(1, true), (1, false)]);
}
