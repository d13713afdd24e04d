//! A server's socket.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use renetcode2::{NetcodeServer, ServerAuthentication, ServerConfig, ServerResult, ServerSocketConfig};

use super::ticket::{access_in, refuse_unreachable};
use super::{Key, POLL, PROTOCOL_ID, bind, drain, failed, is_loopback, unix_time};
use crate::error::{NetError, Result};
use crate::{ClientId, Server, limits};

/// The time between walks over all the connections.
const TENDING: Duration = Duration::from_millis(100);
/// The longest sleep while a match is on. Nothing that comes matters before the next tick, and each waking costs as
/// much as several packets.
const SLEEP: Duration = Duration::from_millis(17);
/// Datagrams in one sleep, past which the socket is emptied more often, so that its buffer does not overflow.
const BUSY: f32 = 64.0;

/// Runs a [`Server`] over UDP, by the real clock.
///
/// ```no_run
/// # use tickwork_net::*;
/// # fn serve(sim: tickwork_sim::Sim) -> Result<(), Box<dyn std::error::Error>> {
/// let mut server = Server::new(sim, ServerOptions::default().players(2))?;
/// let mut socket = ServerSocket::loopback("127.0.0.1:7777".parse()?)?;
/// while !server.is_over() {
///     socket.wait(&server);
///     socket.update(&mut server)?;
/// }
/// # Ok(()) }
/// ```
pub struct ServerSocket {
    socket: UdpSocket,
    address: SocketAddr,
    netcode: NetcodeServer,
    /// Where netcode keeps each client, as of the last look.
    slots: BTreeMap<u64, usize>,
    updated_at: Instant,
    tended_at: Instant,
    /// Until when the sleeps are short.
    busy_until: Instant,
}

impl ServerSocket {
    /// Listens for clients on this machine, which need no ticket. Port 0 takes any that is free.
    ///
    /// # Errors
    /// If the address is not a loopback one, or the system refuses it.
    pub fn loopback(address: SocketAddr) -> Result<Self> {
        if !is_loopback(address) {
            let reason =
                format!("{address} is not a loopback address: to listen there, a server needs a key");
            return Err(NetError::Invalid(reason));
        }
        Self::open(address, None, None)
    }

    /// Listens anywhere, for clients with tickets of `key`. `public` is the address that those are made for, if it is
    /// not `address`: when that is `0.0.0.0`, say, or behind a router.
    ///
    /// # Errors
    /// If no client could reach the public address, or the system refuses the other.
    pub fn with_key(address: SocketAddr, public: Option<SocketAddr>, key: &Key) -> Result<Self> {
        if public.is_none() && address.ip().is_unspecified() {
            let reason =
                format!("a server that listens on {address} needs the public address that its tickets name");
            return Err(NetError::Invalid(reason));
        }
        public.map_or(Ok(()), refuse_unreachable)?;
        Self::open(address, public, Some(key))
    }

    fn open(address: SocketAddr, public: Option<SocketAddr>, key: Option<&Key>) -> Result<Self> {
        let socket = bind(address)?;
        let address = socket.local_addr().map_err(failed(address))?;
        let netcode = NetcodeServer::new(ServerConfig {
            current_time: unix_time(),
            max_token_lifetime: key.map_or(0, |_| limits::TICKET_LIFETIME.as_secs() as u16),
            max_clients: limits::CONNECTIONS,
            protocol_id: PROTOCOL_ID,
            sockets: vec![ServerSocketConfig::new(vec![public.unwrap_or(address)])],
            authentication: key.map_or(ServerAuthentication::Unsecure, |key| ServerAuthentication::Secure {
                private_key: key.0,
            }),
        });
        let now = Instant::now();
        Ok(Self {
            socket,
            address,
            netcode,
            slots: BTreeMap::new(),
            updated_at: now,
            tended_at: now,
            busy_until: now,
        })
    }

    /// Where it listens, with the real port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Sleeps until the next update is due.
    pub fn wait(&self, server: &Server) {
        let longest = if self.updated_at < self.busy_until { POLL } else { SLEEP };
        let due = server.until_next_tick().map_or(POLL, |tick| tick.min(longest));
        std::thread::sleep(due.saturating_sub(self.updated_at.elapsed()));
    }

    /// Receives, plays the ticks that are due, and sends. It never blocks.
    ///
    /// # Errors
    /// Those of [`Server::update`].
    pub fn update(&mut self, server: &mut Server) -> Result {
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut self.updated_at, now);
        let (socket, netcode) = (&self.socket, &mut self.netcode);
        netcode.update(elapsed);
        let (count, _) =
            drain(socket, |from, datagram| act(netcode.process_packet(0, from, datagram), socket, server));
        if count as f32 > BUSY * elapsed.max(POLL).div_duration_f32(SLEEP) {
            self.busy_until = now + TENDING;
        }
        let updated = server.update(elapsed);

        server.transmit(|ClientId(id), packet| {
            let slot = self.slots.get(&id).copied().or_else(|| {
                self.slots = slots_of(netcode);
                self.slots.get(&id).copied()
            });
            let sealed = slot.and_then(|slot| netcode.generate_payload_packet(slot, id, packet).ok());
            // A datagram that the system refuses is one more that is lost.
            let _ = sealed.map(|(_, to, datagram)| socket.send_to(datagram, to));
        });
        if now - self.tended_at >= TENDING {
            self.tend(server);
        }
        updated
    }

    /// Closes the connections that are done with or silent, and keeps the others alive.
    fn tend(&mut self, server: &mut Server) {
        let (socket, netcode) = (&self.socket, &mut self.netcode);
        (self.slots, self.tended_at) = (slots_of(netcode), self.updated_at);
        for (&id, &slot) in &self.slots {
            if server.is_connected(ClientId(id)) {
                act(netcode.update_client(slot, id), socket, server);
                act(netcode.generate_client_ping(slot, id), socket, server);
            } else {
                act(netcode.disconnect(id), socket, server);
            }
        }
    }
}

fn slots_of(netcode: &NetcodeServer) -> BTreeMap<u64, usize> {
    netcode.clients_id_iter_with_slots().map(|(slot, id)| (id, slot)).collect()
}

fn act(result: ServerResult<'_, '_>, socket: &UdpSocket, server: &mut Server) {
    let (to, reply) = match result {
        ServerResult::None | ServerResult::Error { .. } => return,
        ServerResult::Payload { client_id, payload } => return server.receive(ClientId(client_id), payload),
        ServerResult::ConnectionDenied { addr, payload, .. } => (addr, payload),
        ServerResult::ConnectionAccepted { addr, payload, .. }
        | ServerResult::PacketToSend { addr, payload, .. } => (addr, Some(payload)),
        ServerResult::ClientConnected { client_id, addr, user_data, payload, .. } => {
            server.connect(ClientId(client_id), access_in(&user_data));
            (addr, Some(payload))
        }
        ServerResult::ClientDisconnected { client_id, addr, payload, .. } => {
            server.disconnect(ClientId(client_id));
            (addr, payload)
        }
    };
    let _ = reply.map(|reply| socket.send_to(reply, to));
}

impl std::fmt::Debug for ServerSocket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ServerSocket({})", self.address)
    }
}
