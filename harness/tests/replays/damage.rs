//! No damaged file panics, hangs, exhausts memory or passes for whole.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use tickwork_harness::{FileErrorKind, Player, RecordOptions, Replay, diff, save_bytes};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::game::*;

/// A replay and a save.
static FILES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let mut sim = start(&GAME);
    let replay = record_with(&mut sim, 130, RecordOptions::default(), input);
    [replay, save_bytes(&sim, RecordOptions::default()).unwrap()]
});

/// Each chunk's tag, number and body, read as docs/formats.md describes.
fn unpack(mut file: &[u8]) -> Vec<(u8, [u8; 8], Vec<u8>)> {
    let mut chunks = Vec::new();
    file = &file[12..];
    while !file.is_empty() {
        let length = u32::from_le_bytes(file[1..5].try_into().unwrap()) as usize;
        let body = lz4_flex::block::decompress_size_prepended(&file[17..17 + length]).unwrap();
        chunks.push((file[0], file[5..13].try_into().unwrap(), body));
        file = &file[17 + length + 8..];
    }
    chunks
}

fn pack(chunks: &[(u8, [u8; 8], Vec<u8>)]) -> Vec<u8> {
    let mut file = b"TICKWORK\x01\0\0\0".to_vec();
    for (tag, number, body) in chunks {
        let packed = lz4_flex::block::compress_prepend_size(body);
        let head = [&[*tag][..], &(packed.len() as u32).to_le_bytes()[..], &number[..]].concat();
        let sum = xxh3_64_with_seed(&head, file.len() as u64);
        let tail = xxh3_64_with_seed(&packed, sum).to_le_bytes();
        file.extend([&head[..], &sum.to_le_bytes()[..4], &packed[..], &tail[..]].concat());
    }
    file
}

#[test]
fn the_documented_container_is_the_real_one() {
    assert_eq!(pack(&unpack(&FILES[0])), FILES[0]);
    assert_eq!(unpack(&FILES[0]).iter().map(|chunk| chunk.0).collect::<Vec<_>>(), b"HCLKTTKTKE");
}

#[test]
fn no_truncation_opens_as_whole() {
    for file in &*FILES {
        let mut ends = Vec::new();
        for length in 0..file.len() {
            match Replay::from_bytes(&file[..length]) {
                Ok(replay) => {
                    assert!(replay.info().cut_off && !replay.info().is_save, "{length}");
                    ends.push(replay.info().last_tick);
                }
                Err(error) => assert!(ends.is_empty(), "{length}: {error}"),
            }
        }
        assert!(ends.is_sorted());
    }
}

#[test]
fn zeros_to_the_end_are_a_cut_and_zeros_before_more_are_damage() {
    let file = &FILES[0];
    for start in (file.len() / 2..file.len() - 25).step_by(7) {
        let zeroed =
            |end: usize| Replay::from_bytes([&file[..start], &vec![0; end - start], &file[end..]].concat());
        let last_tick = |replay: Replay| (replay.info().cut_off, replay.info().last_tick);
        let cut = Replay::from_bytes(&file[..start]).map(last_tick);
        assert!(cut.is_err() || zeroed(file.len()).map(last_tick) == cut, "{start}");
        assert!(zeroed(start + 20).is_err(), "{start}");
    }
}

#[test]
fn a_chunk_of_an_unknown_kind_is_put_down_to_a_newer_build() {
    let mut chunks = unpack(&FILES[0]);
    chunks[4].0 = b'Q';
    assert_says(
        &Replay::from_bytes(pack(&chunks)).unwrap_err(),
        "unknown chunk 'Q'; its checksum holds, so it may be from a newer",
    );
}

#[test]
fn a_flipped_bit_in_any_byte_is_refused() {
    for file in &*FILES {
        for place in 0..file.len() {
            let mut bytes = file.clone();
            bytes[place] ^= 1 << (place % 8);
            match Replay::from_bytes(bytes).unwrap_err().kind() {
                FileErrorKind::Damaged { offset, .. } => assert!(*offset <= place as u64),
                _ => assert!(place < 12),
            }
        }
        assert!(Replay::from_bytes([&file[..], &[0][..]].concat()).is_err());
    }
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn a_cut_replay_plays_up_to_the_cut_and_fails(cut: Index, flip: Option<(Index, u8)>) {
        let mut bytes = FILES[0][..1 + cut.index(FILES[0].len() - 1)].to_vec();
        if let Some((place, bit)) = flip {
            *place.get_mut(&mut bytes) ^= 1 << (bit % 8);
        }
        if let Ok(replay) = Replay::from_bytes(bytes) {
            let report = verified(&replay, &GAME);
            prop_assert_eq!((report.exit_code(), report.cut_off, report.divergence), (1, Some(report.ticks), None));
        }
    }
}

proptest! {
    #![proptest_config(cases(300))]

    /// Damage under checksums that hold reaches the decoders and the sim.
    #[test]
    fn a_file_with_wrong_contents_and_right_checksums_never_panics(
        save: bool,
        chunk: Index,
        edits in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), 0..20_u8, Just(255)]), 1..3),
        renumber in prop::option::weighted(0.1, any::<u8>()),
    ) {
        let mut chunks = unpack(&FILES[usize::from(save)]);
        let (_, number, body) = chunk.get_mut(&mut chunks);
        for (place, byte) in edits {
            if !body.is_empty() {
                *place.get_mut(body) = byte;
            }
        }
        number[0] = renumber.unwrap_or(number[0]);
        if let Ok(replay) = Replay::from_bytes(pack(&chunks)) {
            prop_assert!(!verified(&replay, &GAME).to_string().is_empty());
            let whole = Replay::from_bytes(FILES[usize::from(save)].clone()).unwrap();
            let _ = diff(&replay, &whole, None).map(|diff| diff.to_string());
            let _ = Player::new(&replay, &GAME).and_then(|mut player| player.seek(125));
        }
    }
}
