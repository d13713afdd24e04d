//! The threads that a host lends to a sim.

#[cfg(feature = "threads")]
mod pool;

/// The threads that a sim may step on. The results are the same bits on any number.
///
/// The default is the calling thread alone. Clones share one pool. Without the `threads` feature every
/// count means one. After a job, the pool's threads spin for a few tenths of a millisecond before they sleep.
#[derive(Clone, Debug, Default)]
pub struct Threads {
    #[cfg(feature = "threads")]
    pool: Option<std::sync::Arc<pool::WorkerPool>>,
    eager: bool,
}

/// Pieces of a job per thread. Fewer: one slow piece holds up the rest. More: more handing over.
const PIECES_PER_THREAD: usize = 8;

impl Threads {
    /// The calling thread and a pool of `count` − 1 more. If the system refuses those, the caller works alone.
    pub fn new(count: usize) -> Self {
        #[cfg(feature = "threads")]
        if count > 1 {
            return Self { pool: pool::WorkerPool::start(count - 1).map(std::sync::Arc::new), eager: false };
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
            return pool.helpers() + 1;
        }
        1
    }

    /// The least size of a piece, given the `usual` one.
    pub(crate) fn grain(&self, usual: usize) -> usize {
        if self.eager { 1 } else { usual.max(1) }
    }

    /// How many pieces to cut `items` into, when a piece of under `grain` is not worth handing over.
    pub(crate) fn pieces(&self, items: usize, grain: usize) -> usize {
        let worthwhile = items / self.grain(grain);
        if self.count() == 1 { 1 } else { worthwhile.clamp(1, self.count() * PIECES_PER_THREAD) }
    }

    /// Runs `work` on consecutive pieces of `items`. Where the cuts fall must not change any result.
    #[inline]
    pub(crate) fn split<T: Send>(&self, items: &mut [T], grain: usize, work: impl Fn(&mut [T]) + Sync) {
        self.split_at_offsets(items, grain, |_, piece| work(piece));
    }

    /// [`split`](Self::split), with the index at which each piece starts.
    #[inline]
    pub(crate) fn split_at_offsets<T: Send>(
        &self,
        items: &mut [T],
        grain: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let length = self.piece_length(items.len(), grain);
        self.share(items.chunks_mut(length).enumerate(), |(number, piece)| work(number * length, piece));
    }

    /// [`split_at_offsets`](Self::split_at_offsets), for two lists of one length.
    #[inline]
    pub(crate) fn split_both<A: Send, B: Send>(
        &self,
        first: &mut [A],
        second: &mut [B],
        grain: usize,
        work: impl Fn(usize, &mut [A], &mut [B]) + Sync,
    ) {
        let length = self.piece_length(first.len(), grain);
        let pieces = first.chunks_mut(length).zip(second.chunks_mut(length)).enumerate();
        self.share(pieces, |(number, (first, second))| work(number * length, first, second));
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
        self.for_each_at(items, buffers, grain, |buffer, _, piece| work(buffer, piece))
    }

    /// [`for_each`](Self::for_each), with the index at which each piece starts.
    pub(crate) fn for_each_at<'b, T: Send, B: Default + Send>(
        &self,
        items: &mut [T],
        buffers: &'b mut Vec<B>,
        grain: usize,
        work: impl Fn(&mut B, usize, &mut [T]) + Sync,
    ) -> &'b mut [B] {
        let length = self.piece_length(items.len(), grain);
        let used = items.len().div_ceil(length);
        if buffers.len() < used {
            buffers.resize_with(used, B::default);
        }
        debug_assert_eq!(items.chunks(length).len(), used, "each piece has a buffer");
        let pieces = items.chunks_mut(length).zip(&mut buffers[..used]).enumerate();
        self.share(pieces, |(number, (piece, buffer))| work(buffer, number * length, piece));
        &mut buffers[..used]
    }

    /// Makes `all` the lists that `of` finds in some buffers, one after another.
    pub(crate) fn concat<T: Copy + Send + Sync, B: Sync>(
        &self,
        all: &mut Vec<T>,
        buffers: &[B],
        of: impl Fn(&B) -> &[T] + Sync,
    ) {
        /// The fewest bytes that are worth copying on another thread.
        const GRAIN: usize = 1 << 16;
        let Some(&first) = buffers.iter().flat_map(&of).next() else { return all.clear() };
        all.resize(buffers.iter().map(|buffer| of(buffer).len()).sum(), first);
        self.split_at_offsets(all, GRAIN / size_of::<T>(), |mut start, mut piece| {
            for list in buffers.iter().map(&of) {
                let from = &list[start.min(list.len())..];
                let to;
                (to, piece) = piece.split_at_mut(from.len().min(piece.len()));
                to.copy_from_slice(&from[..to.len()]);
                start = start.saturating_sub(list.len());
            }
        });
    }

    #[inline]
    fn piece_length(&self, items: usize, grain: usize) -> usize {
        if self.count() == 1 { items.max(1) } else { items.div_ceil(self.pieces(items, grain)).max(1) }
    }

    #[inline]
    fn share<P>(
        &self,
        pieces: impl DoubleEndedIterator<Item = P> + ExactSizeIterator + Send,
        work: impl Fn(P) + Sync,
    ) {
        #[cfg(feature = "threads")]
        if let (Some(pool), 2..) = (&self.pool, pieces.len()) {
            return pool.share(pieces, work);
        }
        pieces.for_each(work);
    }
}
