//! A server and its clients on a simulated network, with all that each has reported.

use std::time::Duration;

use tempfile::TempDir;
use tickwork_harness::{Player, RecordOptions, Replay, VerifyOptions, verify};
use tickwork_net::*;
use tickwork_sim::{Event, EventStatus, InputFrame, PlayerInput, Sim};

use crate::game;

pub const STEP: Duration = Duration::from_millis(5);

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn lag(milliseconds: u64) -> Conditions {
    Conditions::default().lag(ms(milliseconds))
}

pub struct Guest {
    pub client: Client,
    pub id: ClientId,
    pub access: Access,
    pub conditions: Conditions,
    pub input: Box<dyn Fn(u64) -> PlayerInput>,
    /// Steps of the table between its updates; 0 while it hangs.
    pub period: u64,
    pub confirmed: Vec<Confirmed>,
    pub events: Vec<(EventStatus, Event)>,
    pub error: Option<NetError>,
}

impl Guest {
    pub fn error(&self) -> String {
        self.error.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    pub fn events(&self, status: EventStatus) -> Vec<Event> {
        self.events.iter().filter(|it| it.0 == status).map(|it| it.1.clone()).collect()
    }
}

pub struct Table {
    pub server: Server,
    pub network: SimulatedNetwork,
    pub guests: Vec<Guest>,
    pub notices: Vec<Notice>,
    pub error: Option<NetError>,
    pub steps: u64,
    folder: TempDir,
}

/// What a server's recording holds.
pub struct Played {
    pub first_tick: u64,
    pub inputs: Vec<InputFrame>,
    pub events: Vec<Event>,
    pub last: Sim,
    pub fault: Option<String>,
    pub guests: Vec<Guest>,
}

impl Table {
    pub fn new(options: ServerOptions) -> Self {
        Self::of(game::start(), options, 1)
    }

    pub fn of(sim: Sim, options: ServerOptions, seed: u64) -> Self {
        let (mut server, folder) = (Server::new(sim, options).unwrap(), tempfile::tempdir().unwrap());
        server.record(folder.path().join("match.replay"), RecordOptions::default()).unwrap();
        let network = SimulatedNetwork::new(seed);
        Self { server, network, guests: Vec::new(), notices: Vec::new(), error: None, steps: 0, folder }
    }

    /// A stranger with the server's game.
    pub fn join(&mut self, role: Role, conditions: Conditions) -> usize {
        self.seat(game::start(), Access::default(), ClientOptions::default().role(role), conditions)
    }

    pub fn join_two(&mut self, conditions: Conditions) {
        self.join(Role::Any, conditions);
        self.join(Role::Any, conditions);
    }

    pub fn seat(
        &mut self,
        sim: Sim,
        access: Access,
        options: ClientOptions,
        conditions: Conditions,
    ) -> usize {
        let (id, at) = (self.network.connect(&mut self.server, access, conditions), self.guests.len());
        self.guests.push(Guest {
            client: Client::new(sim, options),
            id,
            access,
            conditions,
            input: Box::new(move |tick| game::restless(at as u64, tick)),
            period: 3,
            confirmed: Vec::new(),
            events: Vec::new(),
            error: None,
        });
        at
    }

    pub fn set_conditions(&mut self, guest: usize, conditions: Conditions) {
        self.guests[guest].conditions = conditions;
        self.network.set_conditions(self.guests[guest].id, conditions);
    }

    pub fn reconnect(&mut self, guest: usize) {
        let guest = &mut self.guests[guest];
        guest.id = self.network.connect(&mut self.server, guest.access, guest.conditions);
        guest.client.reconnect();
    }

    pub fn step(&mut self) {
        self.steps += 1;
        self.error = self.network.update_server(&mut self.server, STEP).err().or(self.error.take());
        self.notices.extend(self.server.take_notices());
        for guest in self.guests.iter_mut().filter(|guest| self.steps.is_multiple_of(guest.period)) {
            let updated =
                self.network.update_client(guest.id, &mut guest.client, |tick, _| (guest.input)(tick));
            guest.error = updated.err().or(guest.error.take());
            guest
                .confirmed
                .extend(guest.client.confirmed().filter(|now| Some(now) != guest.confirmed.last()));
            guest.events.extend(guest.client.take_events());
        }
    }

    pub fn run(&mut self, time: Duration) {
        (0..time.as_millis() / STEP.as_millis()).for_each(|_| self.step());
    }

    #[track_caller]
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        let limit = self.steps + 120 * 200;
        while !done(self) {
            let clients = || self.guests.iter().map(|it| (&it.client, it.error())).collect::<Vec<_>>();
            assert!(
                self.steps < limit,
                "two minutes passed: {:?} {:?} {:?}",
                self.server,
                clients(),
                self.notices
            );
            self.step();
        }
    }

    #[track_caller]
    pub fn run_to(&mut self, tick: u64) {
        self.run_until(|table| table.server.sim().tick() >= tick);
    }

    /// Plays the match out, and checks every checksum that a client confirmed against the server's recording.
    #[track_caller]
    pub fn finish(mut self) -> Played {
        self.run_until(|table| table.server.is_over());
        self.run(ms(1000));
        self.server.finish().unwrap();
        let replay = Replay::open(self.folder.path().join("match.replay")).unwrap();
        let (first_tick, fault) = (replay.info().first_tick, replay.info().fault.clone());
        assert!(fault.is_some() || verify(&replay, &game::rules, &VerifyOptions::default()).ok());
        let mut player = Player::new(&replay, &game::rules).unwrap();
        let (mut checksums, mut events) = (vec![player.sim().checksum()], Vec::new());
        while player.sim().tick() < replay.info().last_tick && player.step().unwrap() {
            checksums.push(player.sim().checksum());
            events.extend_from_slice(player.sim().events());
        }
        for confirmed in self.guests.iter().flat_map(|guest| &guest.confirmed) {
            assert_eq!(
                confirmed.checksum,
                checksums[(confirmed.tick - first_tick) as usize],
                "{confirmed:?}"
            );
        }
        let inputs = replay.inputs().map(Result::unwrap).collect();
        Played { first_tick, inputs, events, last: player.sim().fork(), fault, guests: self.guests }
    }
}
