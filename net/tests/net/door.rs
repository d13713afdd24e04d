//! Who is let in, and as whom.

use serde::{Deserialize, Serialize};
use tickwork_net::*;
use tickwork_sim::{EventKind, PlayerId, Rules, Sim};

use crate::game;
use crate::table::{Table, lag, ms};

impl Table {
    /// The player that a newcomer becomes, or why it is refused.
    fn knock(&mut self, sim: Sim, access: Access, role: Role) -> Result<Option<u8>, String> {
        let at = self.seat(sim, access, ClientOptions::default().role(role), lag(10));
        self.run_until(|table| table.guests[at].client.status() != ClientStatus::Connecting);
        let guest = &self.guests[at];
        guest.error.as_ref().map_or(Ok(guest.client.player().map(|player| player.0)), |_| Err(guest.error()))
    }

    fn ask(&mut self, access: Access, role: Role) -> Result<Option<u8>, String> {
        self.knock(game::start(), access, role)
    }
}

#[track_caller]
fn assert_refused(answer: Result<Option<u8>, String>, reason: &str) {
    assert!(answer.as_ref().is_err_and(|error| error.contains(reason)), "{answer:?}");
}

fn player(number: u8) -> Role {
    Role::Player(PlayerId(number))
}

#[test]
fn another_scene_game_or_build_is_refused_with_the_reason() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Extra(u8);
    let with = |change: fn(&mut Rules)| {
        let game = move |rules: &mut Rules| {
            game::rules(rules);
            change(rules);
        };
        game::start_with(&game, 60, 0)
    };
    let mut table = Table::new(ServerOptions::default());
    for (sim, reason) in [
        (Sim::new(game::level("roof", 60), &game::rules).unwrap(), "the scene differs"),
        (with(|rules| rules.name("tag")), "the game is \"tag\" here and \"yard\" there"),
        (with(|rules| rules.version(9)), "the game's rules are number 9 here"),
        (with(|rules| rules.resource::<Extra>("extra")), "another build"),
        (with(|rules| rules.command::<Extra>("extra")), "another build"),
    ] {
        assert_refused(table.knock(sim, Access::default(), Role::Any), reason);
    }
    assert_eq!(table.server.until_next_tick(), None, "none of them started the match");
    assert_eq!(table.notices.iter().filter(|notice| matches!(notice, Notice::Refused { .. })).count(), 5);
}

#[test]
fn a_later_level_that_differs_ends_that_client_with_the_reason() {
    let mut table = Table::new(ServerOptions::default().ticks(200));
    let (mut sim, other) = (game::start(), game::level("yard", 60));
    sim.set_levels(std::sync::Arc::new(move |_: &str| Ok(other.clone())));
    table.seat(sim, Access::default(), ClientOptions::default(), lag(10));
    table.guests[0].input = Box::new(|tick| game::restless(0, tick).holding(game::TRAVEL));
    let error = table.finish().guests[0].error();
    assert!(error.contains("the scene differs"), "{error}");
}

#[test]
fn the_clock_waits_for_players_and_not_for_spectators() {
    let mut table = Table::new(ServerOptions::default().players(2));
    table.join(Role::Any, lag(10));
    table.join(Role::Spectator, lag(10));
    table.run(ms(40_000));
    assert_eq!((table.server.sim().tick(), table.guests[0].client.status()), (0, ClientStatus::Waiting));
    table.join(Role::Any, lag(10));
    table.run_to(1);
    assert_eq!(table.server.sim().world().players().count(), 2);
}

#[test]
fn a_full_match_and_a_taken_player_are_refused() {
    let mut table = Table::new(ServerOptions::default().max_players(2).max_spectators(1));
    let anyone = Access::default();
    assert_eq!(table.ask(anyone, player(1)), Ok(Some(1)));
    assert_refused(table.ask(anyone, player(1)), "player 1 is taken");
    assert_refused(table.ask(anyone, player(2)), "there is no player 2");
    assert_eq!(table.ask(anyone, Role::Any), Ok(Some(0)));
    assert_refused(table.ask(anyone, Role::Any), "the match is full");
    assert_eq!(table.ask(anyone, Role::Spectator), Ok(None));
    assert_refused(table.ask(anyone, Role::Spectator), "room for 1 spectators");
    table.server.end();
    assert_refused(table.ask(anyone, Role::Any), "the match is over");
    assert!(Server::new(game::start(), ServerOptions::default().players(65)).is_err());
    assert!(Server::new(game::start(), ServerOptions::default().players(3).max_players(2)).is_err());
}

#[test]
fn a_stranger_who_was_killed_comes_back_to_the_same_character_without_leaving() {
    for role in [Role::Any, player(0)] {
        let mut table = Table::new(ServerOptions::default().players(2).ticks(400));
        table.join_two(lag(10));
        table.run_to(60);
        table.guests[0].period = 0;
        assert_eq!(table.ask(Access::default(), role), Ok(Some(0)));
        assert!(table.finish().events.iter().all(|event| event.kind != EventKind::Left));
    }
}

#[test]
fn a_users_player_is_kept_for_them_and_a_ticket_binds() {
    let mut table = Table::new(ServerOptions::default().max_players(3));
    assert_eq!(table.ask(Access::user(10), Role::Any), Ok(Some(0)));
    table.guests[0].client.leave();
    table.run(ms(6000));
    assert_refused(table.ask(Access::user(11), player(0)), "player 0 is taken");
    assert_eq!(table.ask(Access::user(11), Role::Any), Ok(Some(1)));
    assert_refused(table.ask(Access::user(11), player(2)), "it is player 1 in this match");
    assert_eq!(table.ask(Access::user(10), Role::Any), Ok(Some(0)));

    assert_eq!(table.ask(Access::user(11), Role::Any), Ok(Some(1)));
    table.run(ms(200));
    assert!(table.guests[2].error().ends_with("another connection is now player 1"));

    assert_refused(table.ask(Access::user(12).role(player(2)), player(0)), "its ticket is for player 2");
    assert_eq!(table.ask(Access::user(12).role(player(2)), Role::Any), Ok(Some(2)));
    assert_refused(table.ask(Access::user(13).role(Role::Spectator), player(0)), "a spectator's");
    assert_eq!(table.ask(Access::user(13).role(Role::Spectator), Role::Any), Ok(None));
}

#[test]
fn a_kicked_user_is_told_why_and_kept_out_and_their_place_goes_to_another() {
    let mut table = Table::new(ServerOptions::default().max_players(1));
    table.ask(Access::user(1), Role::Any).unwrap();
    table.server.kick(table.guests[0].id, "too rude");
    table.run(ms(200));
    assert_eq!(table.guests[0].error(), "the server dropped this client: too rude");
    assert_refused(table.ask(Access::user(1), Role::Any), "put out of this match");
    assert_eq!(table.ask(Access::user(2), Role::Any), Ok(Some(0)));
}

#[test]
fn a_client_does_not_reconnect_to_another_match() {
    let mut table = Table::new(ServerOptions::default());
    table.ask(Access::default(), Role::Any).unwrap();
    table.server = Server::new(game::start(), ServerOptions::default()).unwrap();
    table.run_until(|table| table.guests[0].client.status() == ClientStatus::Lost);
    table.reconnect(0);
    table.run(ms(500));
    assert!(table.guests[0].error().contains("another has begun"), "{}", table.guests[0].error());
}

#[test]
fn a_full_server_of_64_players_and_64_spectators_plays() {
    let mut table = Table::new(ServerOptions::default().players(64).ticks(20));
    for role in [Role::Spectator, Role::Any].into_iter().flat_map(|role| [role; 64]) {
        table.join(role, lag(5));
    }
    let played = table.finish();
    assert_eq!(played.last.world().players().count(), 64);
    assert!(played.guests.iter().all(|guest| guest.client.confirmed().unwrap().tick == 20));
}
