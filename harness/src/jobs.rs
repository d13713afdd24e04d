//! Independent jobs side by side, with results that do not depend on how many ran at once.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The results of `job` on `0..count`, in order, on up to `threads` threads (0: one for each core). Where
/// there are no threads, the caller does it all.
pub fn map<T: Send>(count: usize, threads: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let threads = if threads == 0 { thread::available_parallelism().map_or(1, usize::from) } else { threads };
    let next = AtomicUsize::new(0);
    let work = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places.take_while(|&place| place < count).map(|place| (place, job(place))).collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads.min(count)).map_while(spawn).collect();
        let mut done = work();
        done.extend(
            others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic))),
        );
        done
    });
    done.sort_unstable_by_key(|&(place, _)| place);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Runs `job` with room for the deepest nesting that a file may hold, which in an unoptimised build is more than
/// a thread's usual 2 MiB. Where there are no threads, the caller's stack has to do.
pub(crate) fn on_deep_stack<T: Send>(job: impl Fn() -> T + Sync) -> T {
    if cfg!(target_family = "wasm") {
        return job();
    }
    thread::scope(|scope| match thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, &job) {
        Ok(deep) => deep.join().unwrap_or_else(|panic| resume_unwind(panic)),
        Err(_) => job(),
    })
}

/// Turns a panic in a game's code into its message.
pub(crate) fn catch<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        let text = panic
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        text.unwrap_or("no message").to_owned()
    })
}
