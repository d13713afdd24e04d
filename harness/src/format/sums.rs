//! Each tick's checksums, in at most about 34 bytes.
//!
//! Two jobs are kept apart. Noticing that something differs takes 32 bits over all components. Saying which
//! component takes a short tag for each, written only on ticks when it changes, and halved in chunks where many
//! do. A tag that matches by chance can leave a component unnamed, but cannot hide a divergence.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Bytes a tick that tags may take at full width. More: an hour's checksums pass 8 MB.
const TAG_BUDGET: usize = 22;

/// The checksums of one tick, as a replay holds them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    pub total: u32,
    /// Of the snapshot.
    pub digest: u32,
    /// One for each column of the layout.
    pub tags: Vec<u16>,
    /// The bits of a tag that are known.
    pub known: u16,
}

impl Sums {
    pub fn new(columns: &[u64], digest: u64) -> Self {
        let total = columns.iter().fold(0, |total, column| xxh3_64_with_seed(&column.to_le_bytes(), total));
        let tags = columns.iter().map(|&column| column as u16).collect();
        Self { total: total as u32, digest: digest as u32, tags, known: u16::MAX }
    }

    /// Whether two states that were hashed under one layout agree.
    pub fn same_state(&self, other: &Self) -> bool {
        self.total == other.total && !(0..self.tags.len()).any(|column| self.differs(column, other, column))
    }

    /// Whether column `mine` here is known to differ from column `theirs` of `other`.
    pub fn differs(&self, mine: usize, other: &Self, theirs: usize) -> bool {
        (self.tags[mine] ^ other.tags[theirs]) & self.known & other.known != 0
    }
}

/// A width, every tick's mask of changed tags (which LZ4 then all but removes), and the numbers.
pub(super) fn encode(ticks: &[&Sums]) -> Vec<u8> {
    let columns = ticks.first().map_or(0, |sums| sums.tags.len());
    let changed = |pair: &[&Sums]| (0..columns).filter(|&at| pair[0].tags[at] != pair[1].tags[at]).count();
    let width =
        if 2 * ticks.windows(2).map(changed).sum::<usize>() <= TAG_BUDGET * ticks.len() { 2 } else { 1 };
    let (mut masks, mut numbers, mut last) =
        (vec![0; columns.div_ceil(8) * ticks.len()], Vec::new(), vec![0; columns]);
    for (tick, sums) in ticks.iter().enumerate() {
        numbers.extend([sums.total, sums.digest].map(u32::to_le_bytes).as_flattened());
        for (column, (&tag, last)) in sums.tags.iter().zip(&mut last).enumerate() {
            if std::mem::replace(last, tag).to_le_bytes()[..width] != tag.to_le_bytes()[..width] {
                masks[tick * columns.div_ceil(8) + column / 8] |= 1 << (column % 8);
                numbers.extend(&tag.to_le_bytes()[..width]);
            }
        }
    }
    [vec![width as u8], masks, numbers].concat()
}

pub(super) fn decode(mut bytes: &[u8], ticks: usize, columns: usize) -> Option<Vec<Sums>> {
    let (width, known) = match bytes.split_off_first()? {
        1 => (1, 0xff),
        2 => (2, 0xffff),
        _ => return None,
    };
    let mut masks = bytes.split_off(..columns.div_ceil(8).checked_mul(ticks)?)?;
    let mut number =
        |width| Some(bytes.split_off(..width)?.iter().rfold(0, |all, &byte| all << 8 | u32::from(byte)));
    let mut tags = vec![0; columns];
    let mut tick = || {
        let (mask, total, digest) = (masks.split_off(..columns.div_ceil(8))?, number(4)?, number(4)?);
        for column in (0..columns).filter(|column| mask[column / 8] >> (column % 8) & 1 == 1) {
            tags[column] = number(width)? as u16;
        }
        Some(Sums { total, digest, tags: tags.clone(), known })
    };
    (0..ticks).map(|_| tick()).collect()
}
