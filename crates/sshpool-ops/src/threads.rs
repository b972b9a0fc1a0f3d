//! The threads that one caller's CPU kernels may use.
//!
//! Work is divided by what it writes, and never within a sum. So each number comes from the same
//! operations in the same order, however many threads there are.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Waking a thread pays only for about this many cycles of work.
const LEAST_SHARE: usize = 100_000;

struct Team {
    size: usize,
    /// All but the caller. They start with the first large operation, if the system lets them.
    helpers: OnceCell<Option<ThreadPool>>,
}

thread_local!(static TEAM: RefCell<Option<Rc<Team>>> = const { RefCell::new(None) });

/// Runs `work`, whose CPU kernels may use this many threads, the caller's included. Outside it they
/// use one. The results are the same for any number.
///
/// ```
/// use sshpool_ops::{Activation, constant, linear, values, with_threads};
///
/// # let device = sshpool_ops::testing::devices()[0].1.clone();
/// let x = constant(vec![0.1; 512 * 512], [512, 512], &device);
/// let square = || values(&linear(&x, &x, None, Activation::Identity));
/// assert_eq!(with_threads(4, square), square());
/// ```
pub fn with_threads<T>(threads: usize, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Rc<Team>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            TEAM.set(self.0.take());
        }
    }

    let team = Rc::new(Team { size: threads.max(1), helpers: OnceCell::new() });
    let _restore = Restore(TEAM.replace(Some(team)));
    work()
}

/// Among how many threads to share work of about this many cycles.
pub(crate) fn worth(cycles: usize) -> usize {
    let size = TEAM.with_borrow(|team| team.as_ref().map_or(1, |team| team.size));
    size.min(cycles / LEAST_SHARE).max(1)
}

/// Runs every part, on up to `threads` threads, each of which takes the next part when it is free.
pub(crate) fn each<P: Send>(
    threads: usize,
    parts: impl Iterator<Item = P> + Send,
    run: impl Fn(P) + Sync,
) {
    let parts = Mutex::new(parts);
    let next = || parts.lock().expect("making a part does not panic").next();
    together(threads, &|| std::iter::from_fn(next).for_each(&run));
}

fn together(threads: usize, work: &(dyn Fn() + Sync)) {
    let Some(team) = TEAM.with_borrow(Clone::clone).filter(|_| threads > 1) else { return work() };
    let start = || ThreadPoolBuilder::new().num_threads(team.size - 1).build().ok();
    let Some(helpers) = team.helpers.get_or_init(start) else { return work() };
    helpers.in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}

/// How finely rows are dealt out.
#[derive(Clone, Copy)]
pub(crate) enum Parts {
    /// One to each thread: for a kernel that reads all its input whichever rows it makes.
    Few = 1,
    /// Several to each, so that a thread that wakes late holds nobody up.
    Many = 8,
}

/// Gives the threads rows of `matrix` to write, and their numbers.
pub(crate) fn by_rows<T: Send>(
    matrix: &mut [T],
    width: usize,
    (cycles, parts): (usize, Parts),
    write: impl Fn(Range<usize>, &mut [T]) + Sync,
) {
    let (threads, rows) = (worth(cycles), matrix.len() / width.max(1));
    match (rows, threads) {
        (0, _) => {}
        (_, 1) => write(0..rows, matrix),
        _ => {
            // Whole vectors of sixteen, where the rows are a matrix's columns.
            let share = rows.div_ceil(threads * parts as usize).next_multiple_of(16);
            let parts = (0..).step_by(share).zip(matrix.chunks_mut(share * width));
            each(threads, parts, |(first, part)| write(first..first + part.len() / width, part));
        }
    }
}
