//! A bad network in memory, for tests.

use std::collections::BTreeMap;
use std::time::Duration;

use tickwork_sim::{PlayerInput, Rng, Sim};

use crate::error::{NetError, Result};
use crate::{Access, Client, ClientId, Server};

/// What happens to the packets of one connection, each way. The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    lag: Duration,
    jitter: Duration,
    loss: f32,
    duplication: f32,
}

impl Conditions {
    /// The least time that a packet takes: half the round trip.
    #[must_use]
    pub fn lag(self, lag: Duration) -> Self {
        Self { lag, ..self }
    }

    /// The most that a packet takes on top. Packets overtake each other by it.
    #[must_use]
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The share of packets that never come. At 1, the cable is cut.
    #[must_use]
    pub fn loss(self, loss: f32) -> Self {
        Self { loss, ..self }
    }

    /// The share of packets that are sent twice.
    #[must_use]
    pub fn duplication(self, duplication: f32) -> Self {
        Self { duplication, ..self }
    }
}

/// Packets by when they are due, and then in the order of sending.
#[derive(Debug, Default)]
struct Wire {
    packets: BTreeMap<(Duration, u64), Vec<u8>>,
    sent: u64,
}

impl Wire {
    fn send(&mut self, packet: &[u8], now: Duration, conditions: Conditions, rng: &mut Rng) {
        for _ in 0..1 + u8::from(rng.chance(conditions.duplication)) {
            let due = now + conditions.lag + conditions.jitter.mul_f32(rng.range(0.0..1.0));
            self.sent += 1;
            if !rng.chance(conditions.loss) {
                self.packets.insert((due, self.sent), packet.to_vec());
            }
        }
    }

    fn deliver(&mut self, now: Duration, mut receive: impl FnMut(&[u8])) {
        while let Some(packet) = self.packets.first_entry().filter(|first| first.key().0 <= now) {
            receive(&packet.remove());
        }
    }
}

#[derive(Debug)]
struct Cable {
    conditions: Conditions,
    up: Wire,
    down: Wire,
    updated_at: Duration,
}

/// Runs a server and its clients with no socket and no clock. The same seed and the same calls give the same match.
#[derive(Debug)]
pub struct SimulatedNetwork {
    now: Duration,
    rng: Rng,
    cables: Vec<Cable>,
}

impl SimulatedNetwork {
    /// `seed` decides the fate of each packet.
    pub fn new(seed: u64) -> Self {
        Self { now: Duration::ZERO, rng: Rng::new(seed), cables: Vec::new() }
    }

    /// Makes a connection, for a new client or one that has been told to [reconnect](Client::reconnect).
    pub fn connect(&mut self, server: &mut Server, access: Access, conditions: Conditions) -> ClientId {
        let id = ClientId(self.cables.len() as u64);
        self.cables.push(Cable {
            conditions,
            up: Wire::default(),
            down: Wire::default(),
            updated_at: self.now,
        });
        server.connect(id, access);
        id
    }

    /// Changes what happens to a connection's packets from now on.
    pub fn set_conditions(&mut self, id: ClientId, conditions: Conditions) {
        self.cables.get_mut(id.0 as usize).into_iter().for_each(|cable| cable.conditions = conditions);
    }

    /// Lets time pass, and gives the server its turn.
    ///
    /// # Errors
    /// Those of [`Server::update`].
    pub fn update_server(&mut self, server: &mut Server, elapsed: Duration) -> Result {
        self.now += elapsed;
        for (id, cable) in (0..).map(ClientId).zip(&mut self.cables) {
            cable.up.deliver(self.now, |packet| server.receive(id, packet));
        }
        let updated = server.update(elapsed);
        server.transmit(|id, packet| {
            if let Some(cable) = self.cables.get_mut(id.0 as usize) {
                cable.down.send(packet, self.now, cable.conditions, &mut self.rng);
            }
        });
        updated
    }

    /// Gives a client its turn, with the time that has passed since its last. One that gets none has hung, or died.
    ///
    /// # Errors
    /// Those of [`Client::update`]; or if `id` is not of this network.
    pub fn update_client(
        &mut self,
        id: ClientId,
        client: &mut Client,
        input: impl FnMut(u64, &Sim) -> PlayerInput,
    ) -> Result {
        let unknown = || NetError::Invalid(format!("this network has no connection {}", id.0));
        let cable = self.cables.get_mut(id.0 as usize).ok_or_else(unknown)?;
        cable.down.deliver(self.now, |packet| client.receive(packet));
        let updated = client.update(self.now - std::mem::replace(&mut cable.updated_at, self.now), input);
        client.transmit(|packet| cable.up.send(packet, self.now, cable.conditions, &mut self.rng));
        updated
    }
}
