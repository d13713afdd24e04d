//! Two recordings, side by side.

use tickwork_harness::{Diff, RecordOptions, Replay, diff, save_bytes};
use tickwork_sim::Game;

use crate::game::*;

fn blame(diff: &Diff) -> (u64, String, Option<u64>) {
    let found = diff.state.as_ref().unwrap_or_else(|| panic!("{diff}"));
    (found.tick, found.changes[0].place(), found.values_at)
}

#[test]
fn the_same_run_is_the_same_however_it_was_recorded() {
    let same = diff(&recorded(&GAME, 130, false), &recorded(&GAME, 130, true), None).unwrap();
    assert!(same.same(), "{same}");
    let longer = diff(&recorded(&GAME, 20, false), &recorded(&GAME, 30, false), None).unwrap();
    assert!(!longer.same());
    assert_says(&longer, "the ticks differ: 0 to 20 in A, 0 to 30 in B\nwhat both hold is the same");
}

#[test]
fn differing_inputs_are_told_from_differing_results() {
    let a = recorded(&GAME, 130, false);
    let late =
        record_with(&mut start(&GAME), 130, RecordOptions::default(), |tick| input(tick.saturating_sub(1)));
    let inputs = diff(&a, &Replay::from_bytes(late).unwrap(), Some(&GAME as &dyn Game)).unwrap();
    assert_says(&inputs, "the inputs differ at tick 30, in `input`\n  player 0.movement.1   A 10000   B 0");
    assert_eq!(
        (inputs.is_desync(), blame(&inputs)),
        (false, (WALK + 1, "hero.position.z".into(), Some(WALK + 1)))
    );

    for game in [None, Some(&GAME as &dyn Game)] {
        let results = diff(&a, &recorded(&Recoil(11), 130, false), game).unwrap();
        assert!(results.is_desync() && results.input.is_none(), "{results}");
        assert_eq!(blame(&results), (FIRE + 1, "hero.points".into(), Some(120)));
    }
}

#[test]
fn two_saves_differ_in_a_named_field() {
    let save = |game: Recoil| {
        let mut sim = start(&game);
        record_with(&mut sim, 80, RecordOptions::default(), input);
        Replay::from_bytes(save_bytes(&sim, RecordOptions::default()).unwrap()).unwrap()
    };
    assert!(diff(&save(GAME), &save(GAME), None).unwrap().same());
    assert_says(
        &diff(&save(GAME), &save(Recoil(1)), None).unwrap(),
        "at tick 80, in `health`\n  hero.points   A 90   B 99",
    );
}
