//! Timing, prediction, commands and corrections.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tickwork_net::*;
use tickwork_sim::{Buttons, EventKind, EventStatus, PlayerId, PlayerInput, Rng, Rules, Transform};

use crate::game::{self, GEAR, OVERHEAT, TRAVEL, Tally};
use crate::table::{Played, Table, lag, ms};

fn options(players: usize, ticks: u64) -> ServerOptions {
    ServerOptions::default().players(players).ticks(ticks)
}

fn pressing(buttons: Buttons, when: impl Fn(u64) -> bool + 'static) -> Box<dyn Fn(u64) -> PlayerInput> {
    Box::new(move |tick| PlayerInput::idle().holding(if when(tick) { buttons } else { Buttons::NONE }))
}

/// The ticks on which the server played another input than the guest gave for them.
fn missed(played: &Played, guest: usize) -> Vec<u64> {
    let guest = &played.guests[guest];
    let player = guest.client.player().unwrap();
    let ticks = (0..).zip(&played.inputs);
    ticks.filter(|(tick, frame)| frame.player(player) != (guest.input)(*tick)).map(|(tick, _)| tick).collect()
}

#[test]
fn on_steady_links_every_input_is_played_on_its_own_tick_from_the_first() {
    let mut table = Table::new(options(3, 300));
    for time in [0, 40, 300] {
        table.join(Role::Any, lag(time));
    }
    table.run_to(200);
    for (guest, time) in table.guests.iter().zip([0, 40, 300]) {
        let (stats, lead) = (guest.client.stats(), guest.client.sim().tick() - table.server.sim().tick());
        assert!(stats.round_trip.abs_diff(ms(2 * time)) <= ms(25) && stats.loss == 0.0, "{stats:?}");
        assert!((time * 60 / 1000..=time * 60 / 1000 + 5).contains(&lead), "it leads by {lead} at {time} ms");
    }
    let played = table.finish();
    assert_eq!([0, 1, 2].map(|guest| missed(&played, guest)), [[]; 3]);
}

#[test]
fn a_lone_player_never_rolls_back_and_sees_its_input_at_once() {
    let mut table = Table::new(options(1, 200));
    table.join(Role::Any, lag(150));
    table.run_to(100);
    let sim = table.guests[0].client.sim();
    assert_eq!(sim.world().input(PlayerId(0)), game::restless(0, sim.tick() - 1));
    table.guests[0].client.send(&game::note(1, 0)).unwrap();
    table.run(ms(40));
    assert_eq!(game::notes_of(table.guests[0].client.sim(), Some(0)), [1]);
    assert_eq!(table.finish().guests[0].client.stats().rollbacks, 0);
}

#[test]
fn the_lead_follows_the_link_up_and_down_and_covers_loss() {
    let mut table = Table::new(options(1, 2400));
    table.join(Role::Any, lag(20));
    table.guests[0].input = Box::new(|tick| PlayerInput::idle().with_yaw(tick as f32 / 100.0));
    table.run_to(120);
    table.set_conditions(0, lag(200).jitter(ms(60)).loss(0.2));
    table.run_to(1800);
    assert!((0.1..0.35).contains(&table.guests[0].client.stats().loss));
    table.set_conditions(0, lag(20));
    table.run_to(2350);
    assert!(table.guests[0].client.sim().tick() - table.server.sim().tick() <= 6);
    let missed = missed(&table.finish(), 0).into_iter().filter(|&tick| tick > 300).count();
    assert!(missed <= 10, "{missed} inputs were late");
}

#[test]
fn a_client_whose_clock_runs_fast_or_slow_keeps_in_step() {
    for speed in [0.98, 1.02] {
        let mut server = Server::new(game::start(), options(1, 1800)).unwrap();
        let (mut client, id) = (Client::new(game::start(), ClientOptions::default()), ClientId(0));
        server.connect(id, Access::default());
        while server.sim().tick() < 1700 {
            client.update(ms(10).mul_f64(speed), |_, _| PlayerInput::idle()).unwrap();
            client.transmit(|packet| server.receive(id, packet));
            server.update(ms(10)).unwrap();
            server.transmit(|_, packet| client.receive(packet));
        }
        assert!((1..=6).contains(&(client.sim().tick() - server.sim().tick())), "{client:?} at {speed}");
    }
}

#[test]
fn a_silent_player_stalls_nobody_repeats_their_input_and_then_leaves() {
    let mut table = Table::new(options(2, 600));
    table.join_two(lag(30));
    table.run_to(60);
    table.guests[1].period = 0;
    table.run(ms(5000));
    assert_eq!(table.server.sim().tick(), 360);
    let played = table.finish();
    assert_eq!(missed(&played, 0), []);
    let of_silent = |tick: usize| played.inputs[tick].player(PlayerId(1));
    assert!(of_silent(80).present && (80..350).all(|tick| of_silent(tick) == of_silent(80)));
    assert!(!of_silent(380).present);
}

#[test]
fn a_press_that_comes_late_is_played_all_the_same() {
    let mut table = Table::new(options(1, 300));
    table.join(Role::Any, lag(30));
    table.guests[0].input = pressing(Buttons::FIRE, |tick| tick == 120);
    table.run_to(100);
    table.set_conditions(0, lag(30).loss(1.0));
    table.run_to(160);
    table.set_conditions(0, lag(30));
    assert_eq!(table.finish().last.world().resource::<Tally>().unwrap().shots, 1);
}

#[test]
fn a_client_sends_only_as_itself_and_within_the_channels_range() {
    let mut table = Table::new(options(1, 60));
    table.join(Role::Player(PlayerId(2)), lag(10));
    table.guests[0].input = Box::new(|_| PlayerInput::idle().with_channel(GEAR, i32::MIN));
    table.guests[0].client.send(&game::note(1, 0)).unwrap();
    table.guests[0].client.send(&game::note(2, 0).player(PlayerId(0))).unwrap();
    table.guests[0].client.send_at(30, &game::note(3, 0)).unwrap();
    table.server.send(&game::note(4, 0)).unwrap();
    table.server.send(&game::note(5, 0).player(PlayerId(2))).unwrap();
    let played = table.finish();
    assert_eq!(
        [None, Some(2)].map(|sender| game::notes_of(&played.last, sender)),
        [vec![4], vec![5, 1, 2, 3]]
    );
    assert_eq!(played.inputs[30].commands.len(), 1);
    assert_eq!(played.last.world().input(PlayerId(2)).channel(GEAR), 1);
}

#[test]
fn a_burst_of_large_commands_from_many_is_paced_and_all_arrive() {
    let mut table = Table::new(options(4, 600));
    for guest in 0..4 {
        table.join(Role::Any, lag(50).jitter(ms(40)).loss(0.2));
        (0..24).for_each(|number| table.guests[guest].client.send(&game::note(number, 1000)).unwrap());
    }
    let error = table.guests[0].client.send(&game::note(0, 1024)).unwrap_err().to_string();
    assert!(error.contains("the limit is 1024"), "{error}");
    let played = table.finish();
    assert!((0..4).all(|player| game::notes_of(&played.last, Some(player)) == Vec::from_iter(0..24)));
    assert!(played.guests.iter().all(|guest| guest.client.confirmed().unwrap().tick == 600));
}

#[test]
fn a_spectator_trails_at_a_steady_pace_and_never_guesses() {
    let mut table = Table::new(options(1, 400));
    table.join(Role::Any, lag(20));
    table.join(Role::Spectator, lag(60).jitter(ms(50)).loss(0.1));
    table.run_to(200);
    assert!((4..30).contains(&(table.server.sim().tick() - table.guests[1].client.sim().tick())));
    assert!(table.guests[1].client.send(&game::note(0, 0)).is_err());
    let played = table.finish();
    let steady = played.guests[1].confirmed.windows(2).filter(|pair| (120..350).contains(&pair[0].tick));
    assert!(steady.map(|pair| pair[1].tick - pair[0].tick).max() <= Some(2));
    assert_eq!(played.guests[1].events(EventStatus::Cancelled), []);
    assert_eq!(played.last.world().players().count(), 1);
}

#[test]
fn a_large_state_reaches_a_late_joiner_over_the_worst_link_and_a_fast_lossy_one() {
    let mut sim = game::start();
    let ballast = (0..60_000).map(|at| Rng::new(at).bits()).collect();
    sim.edit(|world| world.resource_mut::<Tally>().map(|tally| tally.ballast = ballast)).unwrap();
    let mut table = Table::of(sim, ServerOptions::default().players(0), 3);
    table.run_to(10);
    table.join(Role::Spectator, lag(300).jitter(ms(100)).loss(0.2).duplication(0.2));
    table.join(Role::Spectator, lag(2).jitter(ms(30)).loss(0.2));
    table.run_until(|table| table.guests.iter().all(|guest| guest.client.status() == ClientStatus::Playing));
    table.server.end();
    let played = table.finish();
    assert!(played.guests.iter().all(|guest| guest.client.confirmed().unwrap().tick == played.last.tick()));
}

#[test]
fn no_level_is_loaded_on_a_guess() {
    let loads = Arc::new(AtomicU32::new(0));
    let (mut sim, counter, roof) = (game::start(), Arc::clone(&loads), game::level("roof", 60));
    sim.set_levels(Arc::new(move |_: &str| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::clone(&roof))
    }));
    let mut table = Table::new(options(1, 300));
    table.seat(sim, Access::default(), ClientOptions::default(), lag(300));
    table.guests[0].input = pressing(TRAVEL, |tick| tick == 100);
    table.run_until(|_| loads.load(Ordering::Relaxed) > 0);
    assert!(table.guests[0].client.confirmed().unwrap().tick > 100);
    table.run_to(200);
    table.join(Role::Any, lag(10));
    let played = table.finish();
    assert_eq!(missed(&played, 0), [], "input goes on while the prediction waits");
    assert!(played.guests.iter().all(|guest| guest.client.sim().world().level() == Some("roof")));
}

#[test]
fn a_failure_on_a_wrong_guess_is_forgotten_and_a_real_one_ends_the_match() {
    let mut table = Table::new(options(2, 600));
    table.join_two(lag(100));
    table.guests[1].input = pressing(OVERHEAT, |tick| tick % 40 == 20 || tick >= 300);
    table.run_until(|table| {
        assert!(table.guests.iter().all(|guest| guest.client.sim().fault().is_none()));
        table.error.is_some()
    });
    let played = table.finish();
    assert!(played.fault.unwrap().contains("overheated"));
    for guest in &played.guests {
        assert!(guest.error().starts_with("the match failed on the server: tick 303"), "{}", guest.error());
        assert_eq!(guest.client.confirmed().unwrap().tick, 302);
    }
}

fn with_a_bug(when: fn(u64) -> bool) -> tickwork_sim::Sim {
    let bugged = move |rules: &mut Rules| {
        game::rules(rules);
        rules.after_physics(move |world| match when(world.tick()) {
            true => world.get_mut::<Transform>(world.find("hero3")?).map(|it| it.position.z += 0.5),
            false => Ok(()),
        });
    };
    game::start_with(&bugged, 60, 0)
}

#[test]
fn a_client_that_differs_is_told_the_tick_object_and_field_and_plays_on() {
    let mut table = Table::new(options(2, 400));
    table.join(Role::Any, lag(20));
    let (sim, conditions) =
        (with_a_bug(|tick| tick == 100 || tick == 400), lag(120).jitter(ms(30)).loss(0.1));
    table.seat(sim, Access::default(), ClientOptions::default(), conditions);
    table.run_to(300);
    assert!(matches!(
        table.notices.last(),
        Some(Notice::Desync { tick: 100, player: Some(PlayerId(1)), .. })
    ));
    let mut played = table.finish();
    let desyncs = played.guests[1].client.take_desyncs();
    assert_eq!(desyncs.iter().map(|desync| desync.tick).collect::<Vec<_>>(), [100, 400]);
    assert_eq!(desyncs[0].changes[0].place(), "hero3.position.z");
    assert!(desyncs[0].to_string().contains("at tick 100\n  hero3.position.z was "), "{}", desyncs[0]);
    assert!(played.guests.iter().all(|guest| guest.client.confirmed().unwrap().tick == 400));
    assert_eq!(played.guests[1].events(EventStatus::Confirmed), played.events);
    assert_eq!(played.guests[0].client.stats().desyncs, 0);
}

#[test]
fn a_client_that_differs_on_every_tick_still_plays_to_the_end() {
    let mut table = Table::new(options(1, 900));
    table.seat(with_a_bug(|_| true), Access::default(), ClientOptions::default(), lag(40));
    let played = table.finish();
    let client = &played.guests[0].client;
    assert_eq!((client.confirmed().unwrap().tick, missed(&played, 0)), (900, vec![]));
    assert!((10..=20).contains(&client.stats().desyncs), "about one a second: {:?}", client.stats());
}

#[test]
fn a_client_leaves_after_its_own_ticks() {
    let mut table = Table::new(ServerOptions::default().players(0).ticks(200));
    table.run_to(30);
    table.seat(game::start(), Access::default(), ClientOptions::default().ticks(50), lag(20));
    let played = table.finish();
    let client = &played.guests[0].client;
    assert_eq!(client.confirmed().unwrap().tick, client.first_tick().unwrap() + 50);
    let left = played.events.iter().find(|event| event.kind == EventKind::Left).unwrap();
    assert!(left.tick < client.first_tick().unwrap() + 60);
}
