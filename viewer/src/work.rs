//! Long work, kept out of the frame: jobs on threads of their own, and a deadline for what must stay on this one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{Builder, Scope};
use std::time::{Duration, Instant};

/// The time that one frame spends going to a far tick. Longer: the window feels stuck. Shorter: drawing takes most of the time.
const PATIENCE: Duration = Duration::from_millis(60);
/// A job may load a scene, whose nesting takes as much stack as a main thread has.
const STACK: usize = 8 << 20;

type Task<'g> = Box<dyn FnOnce() + Send + 'g>;

/// Starts jobs, which may borrow the game.
pub(crate) struct Workers<'g> {
    spawn: Box<dyn Fn(Task<'g>) + 'g>,
    pub patience: Duration,
}

impl<'g> Workers<'g> {
    pub fn on_threads(scope: &'g Scope<'g, '_>) -> Self {
        let spawn = move |task| {
            Builder::new().stack_size(STACK).spawn_scoped(scope, task).expect("a thread can be started");
        };
        Self { spawn: Box::new(spawn), patience: PATIENCE }
    }

    /// Does each job as it is started, and every seek at once.
    #[cfg(test)]
    pub fn at_once() -> Self {
        Self { spawn: Box::new(|task| task()), patience: Duration::from_secs(3600) }
    }

    pub fn deadline(&self) -> Instant {
        Instant::now() + self.patience
    }

    pub fn start<T: Send + 'g>(&self, work: impl FnOnce(&Reporter<T>) + Send + 'g) -> Job<T> {
        let ((sender, receiver), progress) = (mpsc::channel(), Arc::<Progress>::default());
        let reporter = Reporter { sender, progress: Arc::clone(&progress) };
        (self.spawn)(Box::new(move || work(&reporter)));
        Job { receiver, progress }
    }
}

#[derive(Default)]
struct Progress {
    /// The bits of a share from 0 to 1.
    share: AtomicU32,
    unwanted: AtomicBool,
}

/// The worker's end of a job.
pub(crate) struct Reporter<T> {
    sender: Sender<T>,
    progress: Arc<Progress>,
}

impl<T> Clone for Reporter<T> {
    fn clone(&self) -> Self {
        Self { sender: self.sender.clone(), progress: Arc::clone(&self.progress) }
    }
}

impl<T> Reporter<T> {
    pub fn send(&self, news: T) {
        // Nobody listens to a job that was dropped.
        self.sender.send(news).ok();
    }

    /// Notes how far through `span` it has come, and says whether to go on.
    pub fn reached(&self, tick: u64, span: [u64; 2]) -> bool {
        self.progress.share.store(share(tick, span).to_bits(), Ordering::Relaxed);
        !self.progress.unwanted.load(Ordering::Relaxed)
    }
}

/// How far `tick` is from the first of `span` to the last.
pub(crate) fn share(tick: u64, [first, last]: [u64; 2]) -> f32 {
    (tick.saturating_sub(first) as f32 / last.saturating_sub(first).max(1) as f32).min(1.0)
}

/// Work in progress. Dropping it tells the worker to stop.
pub(crate) struct Job<T> {
    receiver: Receiver<T>,
    progress: Arc<Progress>,
}

impl<T> Job<T> {
    /// The next news of the job in `slot`, which is emptied once the job is over.
    pub fn news(slot: &mut Option<Self>) -> Option<T> {
        let news = slot.as_ref()?.receiver.try_recv();
        slot.take_if(|_| matches!(news, Err(TryRecvError::Disconnected)));
        news.ok()
    }

    pub fn share(&self) -> f32 {
        f32::from_bits(self.progress.share.load(Ordering::Relaxed))
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.unwanted.store(true, Ordering::Relaxed);
    }
}

/// Something that is worked out again when its key changes, but no more often than keeps it to a small share of the time.
pub(crate) struct Cached<K, T> {
    key: Option<K>,
    value: T,
    rests_until: Option<Instant>,
}

impl<K, T: Default> Default for Cached<K, T> {
    fn default() -> Self {
        Self { key: None, value: T::default(), rests_until: None }
    }
}

impl<K: PartialEq, T> Cached<K, T> {
    /// With `at_once`, the value is never an old one.
    pub fn get(&mut self, key: K, at_once: bool, make: impl FnOnce() -> T) -> &T {
        /// How many times as long as it took it rests.
        const REST: u32 = 10;
        let started = Instant::now();
        if self.key.as_ref() != Some(&key)
            && (at_once || self.rests_until.is_none_or(|until| until <= started))
        {
            (self.key, self.value) = (Some(key), make());
            self.rests_until = Some(Instant::now() + started.elapsed() * REST);
        }
        &self.value
    }
}
