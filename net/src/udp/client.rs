//! A client's socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant, SystemTime};

use renetcode2::{ClientAuthentication, ConnectToken, NetcodeClient};
use tickwork_sim::{PlayerInput, Sim};

use super::ticket::{refuse_unreachable, self_made};
use super::{POLL, Ticket, bind, drain, failed, is_loopback, is_refusal, unix_time};
use crate::error::{NetError, Result};
use crate::{Client, ClientStatus, limits, message};

/// The silence after which the next token is tried: a server ignores one that has been used. Shorter: on a slow link,
/// good ones are spent before their answers come.
const ATTEMPT: Duration = Duration::from_millis(1500);
/// How long a client that was in a match tries to get back.
const RETURNING: Duration = Duration::from_secs(30);
/// The silence after which the system is believed, when it says that nothing listens at the server's port.
const CLOSED: Duration = Duration::from_secs(1);

/// One try at connecting, and the connection if it is made. Netcode ties a token to the port that first showed it.
struct Attempt {
    socket: UdpSocket,
    netcode: NetcodeClient,
}

impl Attempt {
    fn new(server: SocketAddr, connect_token: ConnectToken) -> Result<Self> {
        let own: IpAddr = match server {
            _ if is_loopback(server) => server.ip(),
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = bind(SocketAddr::new(own, 0))?;
        socket.connect(server).map_err(failed(server))?;
        let netcode = NetcodeClient::new(unix_time(), ClientAuthentication::Secure { connect_token });
        Ok(Self { socket, netcode: netcode.map_err(|error| NetError::Invalid(error.to_string()))? })
    }

    fn hang_up(&mut self) {
        if self.netcode.is_connected() {
            let _ = self.netcode.disconnect().map(|(_, datagram)| self.socket.send(datagram));
        }
    }
}

/// Runs a [`Client`] over UDP, by the real clock. When the connection is lost it makes another, for up to 30 seconds.
///
/// ```no_run
/// # use tickwork_net::*;
/// # use tickwork_sim::PlayerInput;
/// # fn join(sim: tickwork_sim::Sim) -> Result<(), Box<dyn std::error::Error>> {
/// let mut client = Client::new(sim, ClientOptions::default());
/// let mut socket = ClientSocket::loopback("127.0.0.1:7777".parse()?)?;
/// while !client.is_over() {
///     socket.wait();
///     socket.update(&mut client, |_tick, _sim| PlayerInput::idle().moving(0.0, 1.0))?;
/// }
/// # Ok(()) }
/// ```
pub struct ClientSocket {
    server: SocketAddr,
    ticket: Option<Ticket>,
    /// Which of the ticket's tokens is in use.
    token: usize,
    attempt: Attempt,
    updated_at: Instant,
    /// Time that this has been looking for the server, and time since the server last sent anything. A stall of the
    /// host's own counts for little in either.
    searched: Duration,
    silence: Duration,
    is_closed: bool,
}

impl ClientSocket {
    /// Connects to a server on this machine that has no key.
    ///
    /// # Errors
    /// If the address is not a loopback one, or the system refuses a socket.
    pub fn loopback(server: SocketAddr) -> Result<Self> {
        if !is_loopback(server) {
            let reason =
                format!("{server} is not a loopback address: to join there, a client needs a ticket");
            return Err(NetError::Invalid(reason));
        }
        Self::open(server, None)
    }

    /// Connects to the server that made `ticket`: at [`Ticket::server`], or at another address that leads there.
    ///
    /// # Errors
    /// If the system refuses a socket.
    pub fn with_ticket(server: SocketAddr, ticket: Ticket) -> Result<Self> {
        Self::open(server, Some(ticket))
    }

    fn open(server: SocketAddr, ticket: Option<Ticket>) -> Result<Self> {
        refuse_unreachable(server)?;
        // A process that is started again does not know which tokens it used, and any is as likely as another.
        let token = message::nonce() as usize % limits::TICKET_USES;
        let attempt = Attempt::new(server, token_of(ticket.as_ref(), token, server))?;
        let (searched, silence) = Default::default();
        Ok(Self {
            server,
            ticket,
            token,
            attempt,
            updated_at: Instant::now(),
            searched,
            silence,
            is_closed: false,
        })
    }

    /// Sleeps until the next update is due, for a host that has no frames to time it by.
    pub fn wait(&self) {
        std::thread::sleep(POLL.saturating_sub(self.updated_at.elapsed()));
    }

    /// Receives, plays to the present, and sends. It never blocks. For `input`, see [`Client::update`].
    ///
    /// # Errors
    /// Those of [`Client::update`]; or once, if the server cannot be reached. The client is then over.
    pub fn update(&mut self, client: &mut Client, input: impl FnMut(u64, &Sim) -> PlayerInput) -> Result {
        let now = Instant::now();
        let elapsed = now - std::mem::replace(&mut self.updated_at, now);
        let (Attempt { socket, netcode }, attended) = (&mut self.attempt, elapsed.min(ATTEMPT / 4));
        netcode.update(attended);
        self.silence += attended;
        let (_, is_refused) = drain(socket, |_, datagram| {
            if let Some(packet) = netcode.process_packet(datagram) {
                self.silence = Duration::ZERO;
                client.receive(packet);
            }
        });
        self.is_closed = (self.is_closed || is_refused) && !self.silence.is_zero();
        let updated = client.update(elapsed, input);

        let mut send =
            |datagram: &[u8]| self.is_closed |= socket.send(datagram).is_err_and(|it| is_refusal(&it));
        if netcode.is_connected() {
            client.transmit(|packet| {
                netcode.generate_payload_packet(packet).into_iter().for_each(|it| send(it.1))
            });
        }
        netcode.generate_ping().into_iter().for_each(|(datagram, _)| send(datagram));
        if client.is_over() {
            self.attempt.hang_up();
            return updated;
        }
        self.keep_connected(client, attended).inspect_err(|_| client.leave())
    }

    fn keep_connected(&mut self, client: &mut Client, attended: Duration) -> Result {
        let (status, was_in) = (client.status(), client.first_tick().is_some());
        let is_in = matches!(status, ClientStatus::Waiting | ClientStatus::Playing);
        self.searched =
            if is_in || self.silence.is_zero() { Duration::ZERO } else { self.searched + attended };
        let patience = match &self.ticket {
            _ if was_in => RETURNING,
            Some(_) => ATTEMPT * (limits::TICKET_USES as u32 + 1),
            None => limits::SILENCE,
        };
        if self.searched > patience || was_in && self.is_closed && self.silence > CLOSED {
            return Err(NetError::Connection(self.excuse(was_in)));
        }
        let netcode = &self.attempt.netcode;
        let is_unanswered = netcode.is_connecting() && netcode.time_since_last_received_packet() > ATTEMPT;
        if is_unanswered
            || netcode.is_disconnected()
            || netcode.is_connected() && status == ClientStatus::Lost
        {
            self.attempt.hang_up();
            self.token = (self.token + 1) % limits::TICKET_USES;
            // With no route at all, as between two networks, the old attempt stays until there is one.
            if let Ok(attempt) =
                Attempt::new(self.server, token_of(self.ticket.as_ref(), self.token, self.server))
            {
                self.attempt = attempt;
            }
            client.reconnect();
        }
        Ok(())
    }

    fn excuse(&self, was_in: bool) -> String {
        let cause = match &self.ticket {
            _ if self.is_closed => "nothing listens there".to_owned(),
            Some(ticket) if ticket.expires() <= SystemTime::now() => "the ticket has expired".to_owned(),
            _ if was_in => "it does not answer".to_owned(),
            Some(ticket) => format!(
                "it does not answer, as when a ticket is of another key, older than the server or used up, or when the \
                 server's public address is not the ticket's {}",
                ticket.server()
            ),
            None => "it does not answer, as when it has a key and wants a ticket".to_owned(),
        };
        format!("{} the server at {}: {cause}", if was_in { "lost" } else { "cannot reach" }, self.server)
    }
}

fn token_of(ticket: Option<&Ticket>, index: usize, server: SocketAddr) -> ConnectToken {
    ticket.map_or_else(|| self_made(server), |ticket| ticket.tokens[index].clone())
}

impl Drop for ClientSocket {
    fn drop(&mut self) {
        self.attempt.hang_up();
    }
}

impl std::fmt::Debug for ClientSocket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ClientSocket({})", self.server)
    }
}
