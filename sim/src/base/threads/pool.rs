//! A pool that helps the calling thread with jobs of a fraction of a millisecond.
//!
//! Waking a thread takes a good part of such a job. So the caller starts at once instead of sleeping, and spins for
//! the last piece; and the helpers linger after a job, since the next one of the tick is close behind. Both yield as
//! they spin, so more threads than cores cost little.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::thread::yield_now;

/// Looks for the helpers' last pieces before the caller sleeps, and for another job before a helper does: a few tenths of
/// a millisecond. Fewer: they sleep through the serial parts of a tick. More: a core is wasted between ticks.
const LOOKS: usize = 800;

#[derive(Debug)]
pub(super) struct WorkerPool {
    pool: rayon::ThreadPool,
    lingering: Arc<AtomicUsize>,
    /// Held for the length of a job.
    engaged: Mutex<()>,
}

impl WorkerPool {
    pub fn start(helpers: usize) -> Option<Self> {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(helpers).thread_name(|n| format!("tickwork-{n}"));
        Some(Self { pool: pool.build().ok()?, lingering: Arc::default(), engaged: Mutex::new(()) })
    }

    pub fn helpers(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Does each piece once. The caller works from the front and the helpers from the back, which keeps most items
    /// in the same core's cache from job to job. While the helpers have another job, the caller works alone.
    pub fn share<P>(
        &self,
        pieces: impl DoubleEndedIterator<Item = P> + ExactSizeIterator + Send,
        work: impl Fn(P) + Sync,
    ) {
        let engaged = self.engaged.try_lock();
        if matches!(engaged, Err(TryLockError::WouldBlock)) {
            return pieces.for_each(work);
        }
        let helpers = self.helpers().min(pieces.len().saturating_sub(1));
        let (pieces, finished) = (Mutex::new(pieces), AtomicUsize::new(0));
        let left = || pieces.lock().unwrap_or_else(PoisonError::into_inner);
        self.pool.in_place_scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(|_| {
                    std::iter::from_fn(|| left().next_back()).for_each(&work);
                    finished.fetch_add(1, Ordering::Relaxed);
                });
            }
            std::iter::from_fn(|| left().next()).for_each(&work);
            (0..LOOKS).take_while(|_| finished.load(Ordering::Relaxed) < helpers).for_each(|_| yield_now());
        });
        for _ in self.lingering.load(Ordering::Relaxed)..helpers {
            let lingering = Arc::clone(&self.lingering);
            lingering.fetch_add(1, Ordering::Relaxed);
            self.pool.spawn(move || {
                linger();
                lingering.fetch_sub(1, Ordering::Relaxed);
            });
        }
    }
}

/// Keeps a helper awake, doing whatever jobs come, until none has come for a while.
fn linger() {
    let finds_job = |_| {
        yield_now();
        rayon::yield_now() == Some(rayon::Yield::Executed)
    };
    while (0..LOOKS).any(finds_job) {}
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_job_within_a_job_does_not_wait_for_the_helpers() {
        let pool = WorkerPool::start(1).unwrap();
        let ((begun, has_begun), (done, is_done)) = (channel(), channel());
        let (has_begun, is_done) = (Mutex::new(has_begun), Mutex::new(is_done));
        pool.share(0..2, |piece| {
            if piece == 0 {
                has_begun.lock().unwrap().recv().unwrap();
                pool.share(0..2, |_| {});
                done.send(()).unwrap();
            } else {
                begun.send(()).unwrap();
                assert_eq!(is_done.lock().unwrap().recv_timeout(Duration::from_secs(60)), Ok(()));
            }
        });
    }
}
