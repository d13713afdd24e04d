//! The threads that a host lends to a sim.

/// The threads that a sim may step on. The results are the same bits on any number.
///
/// The default is the calling thread alone. Clones share one pool. Without the `threads` feature every
/// count means one.
#[derive(Clone, Debug, Default)]
pub struct Threads {
    #[cfg(feature = "threads")]
    pool: Option<std::sync::Arc<rayon::ThreadPool>>,
    eager: bool,
}

/// Pieces of a job per thread. Fewer: one slow piece holds up the rest. More: more handing over.
const PIECES_PER_THREAD: usize = 8;

impl Threads {
    /// Starts a pool of `count` threads. If the system refuses them, the calling thread does the work.
    pub fn new(count: usize) -> Self {
        #[cfg(feature = "threads")]
        if count > 1 {
            let pool =
                rayon::ThreadPoolBuilder::new().num_threads(count).thread_name(|n| format!("tickwork-{n}"));
            return Self { pool: pool.build().ok().map(std::sync::Arc::new), eager: false };
        }
        let _ = count;
        Self::default()
    }

    /// Shares out even the jobs that are too small to gain by it, so that a test of a small scene means
    /// something.
    #[must_use]
    pub fn eager(mut self) -> Self {
        self.eager = true;
        self
    }

    /// How many threads there are.
    pub fn count(&self) -> usize {
        #[cfg(feature = "threads")]
        if let Some(pool) = &self.pool {
            return pool.current_num_threads();
        }
        1
    }

    /// How many pieces to cut `items` into, when a piece of under `grain` is not worth handing over.
    pub(crate) fn pieces(&self, items: usize, grain: usize) -> usize {
        let worthwhile = items / if self.eager { 1 } else { grain.max(1) };
        if self.count() == 1 { 1 } else { worthwhile.clamp(1, self.count() * PIECES_PER_THREAD) }
    }

    /// Runs `work` on a thread of the pool, from where many small parallel jobs start much sooner.
    pub(crate) fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        #[cfg(feature = "threads")]
        if let Some(pool) = &self.pool {
            return pool.install(work);
        }
        work()
    }

    /// Runs `work` on consecutive pieces of `items`, each with a buffer of its own, and returns the buffers
    /// that were used, in the order of their pieces. Where the cuts fall must not change any result.
    pub(crate) fn for_each<'b, T: Send, B: Default + Send>(
        &self,
        items: &mut [T],
        buffers: &'b mut Vec<B>,
        grain: usize,
        work: impl Fn(&mut B, &mut [T]) + Sync,
    ) -> &'b mut [B] {
        let length = items.len().div_ceil(self.pieces(items.len(), grain)).max(1);
        let used = items.len().div_ceil(length);
        if buffers.len() < used {
            buffers.resize_with(used, B::default);
        }
        let buffers = &mut buffers[..used];
        #[cfg(feature = "threads")]
        if let (Some(pool), true) = (&self.pool, used > 1) {
            share(pool, items.chunks_mut(length).zip(&mut *buffers), |(piece, buffer)| work(buffer, piece));
            return buffers;
        }
        items.chunks_mut(length).zip(&mut *buffers).for_each(|(piece, buffer)| work(buffer, piece));
        buffers
    }
}

/// Does each piece once, on the calling thread and on as many of the pool's as make up its count.
///
/// A job lasts a fraction of a millisecond, and waking a thread takes a good part of that. So the caller starts at
/// once instead of sleeping, and spins for the last piece. It works from the front and the others from the back,
/// which keeps most items in the same core's cache from tick to tick.
#[cfg(feature = "threads")]
fn share<P>(
    pool: &rayon::ThreadPool,
    pieces: impl DoubleEndedIterator<Item = P> + Send,
    work: impl Fn(P) + Sync,
) {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::{Mutex, PoisonError};

    /// About a tenth of a millisecond. Past that, sleeping costs little by comparison.
    const SPINS: usize = 4000;

    let (pieces, helpers) = (Mutex::new(pieces), pool.current_num_threads() - 1);
    let left = || pieces.lock().unwrap_or_else(PoisonError::into_inner);
    let finished = AtomicUsize::new(0);
    pool.in_place_scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|_| {
                std::iter::from_fn(|| left().next_back()).for_each(&work);
                finished.fetch_add(1, Ordering::Relaxed);
            });
        }
        std::iter::from_fn(|| left().next()).for_each(&work);
        (0..SPINS)
            .take_while(|_| finished.load(Ordering::Relaxed) < helpers)
            .for_each(|_| std::hint::spin_loop());
    });
}
