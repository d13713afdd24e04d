//! Generated matches on bad networks. `TICKWORK_SEED` gives other ones.

use tickwork_net::*;
use tickwork_sim::{EventKind, EventStatus, Rng};

use crate::game::{self, TRAVEL};
use crate::table::{Played, Table, ms};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    None,
    Leaves,
    /// And its user comes back with a new client.
    Dies,
    /// For up to a second.
    Hangs,
    /// The cable is cut, and the same client comes back on another.
    Reconnects,
}

struct Plan {
    role: Role,
    conditions: Conditions,
    /// In steps of the table.
    joins_at: u64,
    mishap: Mishap,
    /// Steps from when it is in, and from then until it is mended.
    after: u64,
    lasts: u64,
    guest: Option<usize>,
    in_at: Option<u64>,
    /// How many notes its first client sent.
    notes: u32,
}

impl Plan {
    fn new(rng: &mut Rng, is_first: bool) -> Self {
        // One in three has the worst of everything.
        let is_worst = rng.chance(0.33);
        let mut share = || if is_worst { 1.0 } else { rng.unit() };
        let conditions = Conditions::default().lag(ms(300).mul_f32(share())).jitter(ms(100).mul_f32(share()));
        let conditions = conditions.loss(0.2 * share()).duplication(0.2 * share());
        let mishaps =
            [Mishap::None, Mishap::None, Mishap::Leaves, Mishap::Dies, Mishap::Hangs, Mishap::Reconnects];
        Self {
            role: if !is_first && rng.chance(0.2) { Role::Spectator } else { Role::Any },
            conditions,
            joins_at: if is_first { 0 } else { rng.below(700).into() },
            mishap: if is_first { Mishap::None } else { *rng.pick(&mishaps).unwrap() },
            after: rng.below(300).into(),
            lasts: 1 + u64::from(rng.below(200)),
            guest: None,
            in_at: None,
            notes: 0,
        }
    }
}

struct Generated {
    table: Table,
    rng: Rng,
    tick_rate: u32,
}

impl Generated {
    fn seat(&mut self, user: u64, plan: &Plan) -> usize {
        let (sim, options) = (game::start_with(&game::rules, self.tick_rate, 0), ClientOptions::default());
        let at = self.table.seat(sim, Access::user(user), options.role(plan.role), plan.conditions);
        let (seed, travels) = (self.rng.bits().into(), u64::from(self.tick_rate * (2 + self.rng.below(4))));
        self.table.guests[at].period = 2 + u64::from(self.rng.below(9));
        self.table.guests[at].input = Box::new(move |tick| match game::restless(seed, tick) {
            input if tick % travels == seed % travels => input.holding(TRAVEL),
            input => input,
        });
        at
    }

    /// Does what is due of one plan. True once nothing is left to do.
    fn follow(&mut self, user: u64, plan: &mut Plan) -> bool {
        let now = self.table.steps;
        if now == plan.joins_at {
            plan.guest = Some(self.seat(user, plan));
        }
        let Some(at) = plan.guest else { return false };
        let guest = &mut self.table.guests[at];
        plan.in_at = plan.in_at.or((guest.client.status() == ClientStatus::Playing).then_some(now));
        let Some(since) = plan.in_at.map(|then| now - then) else { return false };
        if plan.role != Role::Spectator && since <= plan.after + plan.lasts && self.rng.chance(0.05) {
            guest.client.send(&game::note(plan.notes, self.rng.below(100) as usize)).unwrap();
            plan.notes += 1;
        }
        match (plan.mishap, since == plan.after, since == plan.after + plan.lasts) {
            (Mishap::Leaves, true, _) => guest.client.leave(),
            (Mishap::Dies | Mishap::Hangs, true, _) => guest.period = 0,
            (Mishap::Reconnects, true, _) => {
                self.table.network.set_conditions(guest.id, plan.conditions.loss(1.0))
            }
            (Mishap::Hangs, _, true) => guest.period = 4,
            (Mishap::Dies, _, true) => drop(self.seat(user, plan)),
            (Mishap::Reconnects, _, true) => self.table.reconnect(at),
            _ => {}
        }
        since > plan.after + plan.lasts
    }
}

fn play(seed: u64) -> (Played, Vec<Plan>) {
    let mut rng = Rng::new(seed);
    let (tick_rate, first_tick) =
        (*rng.pick(&[20, 30, 30, 60]).unwrap(), *rng.pick(&[0, 77, 1 << 40]).unwrap());
    // With so many, ticks share packets.
    let clients = if tick_rate == 60 && rng.chance(0.2) { 12 } else { 2 + rng.below(3) };
    let table =
        Table::of(game::start_with(&game::rules, tick_rate, first_tick), ServerOptions::default(), seed);
    let mut plans: Vec<_> = (0..clients).map(|at| Plan::new(&mut rng, at == 0)).collect();
    let mut generated = Generated { table, rng, tick_rate };
    while (0..)
        .zip(&mut plans)
        .filter_map(|(user, plan)| (!generated.follow(user, plan)).then_some(()))
        .count()
        > 0
    {
        assert!(generated.table.steps < 20_000, "somebody never got in: {:?}", generated.table.notices);
        generated.table.step();
    }
    // The match ends once all who are left are in, and their notes have been played.
    let mut table = generated.table;
    table.run_until(|table| {
        let is_settled = |status| matches!(status, ClientStatus::Playing | ClientStatus::Over);
        let heard = |plan: &Plan| {
            let player = table.guests[plan.guest.unwrap()].client.player().map(|player| player.0);
            matches!(plan.mishap, Mishap::Leaves | Mishap::Dies)
                || game::notes_of(table.server.sim(), player).len() >= plan.notes as usize
        };
        table.guests.iter().all(|guest| guest.period == 0 || is_settled(guest.client.status()))
            && plans.iter().all(heard)
    });
    table.server.end();
    (table.finish(), plans)
}

fn check(played: &Played, plans: &[Plan]) {
    for guest in played.guests.iter().filter(|guest| guest.period != 0) {
        assert_eq!((guest.error(), guest.client.stats().desyncs), (String::new(), 0));
        assert!(guest.client.is_over());
        let plan = &plans[guest.access.user.unwrap() as usize];
        let first = &played.guests[plan.guest.unwrap()];
        assert_eq!(guest.client.player(), first.client.player(), "a user comes back as the same player");
        if plan.mishap != Mishap::Leaves {
            assert_eq!(guest.client.confirmed().unwrap().tick, played.last.tick());
        }
        let count = |status| guest.events(status).len();
        assert_eq!(count(EventStatus::New), count(EventStatus::Confirmed) + count(EventStatus::Cancelled));
        if plan.mishap != Mishap::Reconnects {
            let seen = guest.client.first_tick().unwrap() + 1..=guest.client.confirmed().unwrap().tick;
            let events: Vec<_> =
                played.events.iter().filter(|event| seen.contains(&event.tick)).cloned().collect();
            assert_eq!(guest.events(EventStatus::Confirmed), events);
        }
    }
    for plan in plans {
        let Some(player) = played.guests[plan.guest.unwrap()].client.player() else { continue };
        let notes = game::notes_of(&played.last, Some(player.0));
        let cut_short = matches!(plan.mishap, Mishap::Leaves | Mishap::Dies);
        let expected = if cut_short { notes.len() as u32 } else { plan.notes };
        assert_eq!(notes, Vec::from_iter(0..expected), "commands come once, and in order");
    }
}

#[test]
fn in_200_matches_every_confirmed_checksum_is_the_replays() {
    let first: u64 = std::env::var("TICKWORK_SEED").map_or(0, |seed| seed.parse().unwrap());
    let (mut levels, mut rollbacks, mut reconnections, mut ticks) = (0, 0, 0, 0);
    for seed in first..first + 200 {
        println!("seed {seed}");
        let (played, plans) = play(seed);
        check(&played, &plans);
        ticks += played.last.tick() - played.first_tick;
        levels += played.events.iter().filter(|event| event.kind == EventKind::Level).count();
        rollbacks += played.guests.iter().map(|guest| guest.client.stats().rollbacks).sum::<u64>();
        reconnections += played.guests.iter().map(|guest| guest.client.stats().reconnections).sum::<u64>();
    }
    println!(
        "{ticks} ticks, {levels} changes of level, {rollbacks} rollbacks, {reconnections} reconnections"
    );
    assert!(levels > 100 && rollbacks > 1000 && reconnections > 20);
}

#[test]
fn the_same_seed_plays_the_same_match() {
    assert_eq!(play(7).0.inputs, play(7).0.inputs);
}
