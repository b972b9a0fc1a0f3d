//! Keeps the fits that run side by side within the memory limit, by making some of them wait.

use std::sync::{Condvar, Mutex};

pub struct Ledger {
    limit: u64,
    lent: Mutex<u64>,
    on_return: Condvar,
}

/// Memory that is set aside until this is dropped.
pub struct Loan<'a>(&'a Ledger, u64);

impl Ledger {
    pub fn new(limit: f64) -> Self {
        Self { limit: limit as u64, lent: Mutex::new(0), on_return: Condvar::new() }
    }

    /// Waits until `bytes` fit beside the other loans, or until there are none.
    pub fn borrow(&self, bytes: f64) -> Loan<'_> {
        let bytes = bytes as u64;
        let must_wait = |lent: &mut u64| *lent > 0 && lent.saturating_add(bytes) > self.limit;
        let lent = self.lent.lock().and_then(|lent| self.on_return.wait_while(lent, must_wait));
        *lent.expect("nothing panics with it") += bytes;
        Loan(self, bytes)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let Self(ledger, bytes) = self;
        *ledger.lent.lock().expect("nothing panics with it") -= *bytes;
        ledger.on_return.notify_all();
    }
}

#[test]
fn loans_never_add_up_to_more_than_the_limit() {
    let ledger = Ledger::new(10.0);
    std::thread::scope(|scope| {
        for bytes in [6.0, 5.0, 4.0, 3.0] {
            let ledger = &ledger;
            scope.spawn(move || {
                for _ in 0..200 {
                    let _loan = ledger.borrow(bytes);
                    std::thread::yield_now();
                    let lent = *ledger.lent.lock().unwrap();
                    assert!(lent <= 10);
                }
            });
        }
    });
}
