//! A server's secret, and the tickets that are made from it.

use std::fmt;
use std::net::SocketAddr;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use renetcode2::{ConnectToken, NETCODE_KEY_BYTES, NETCODE_USER_DATA_BYTES, generate_random_bytes};

use super::{PROTOCOL_ID, unix_time};
use crate::error::{NetError, Result};
use crate::{Access, Role, limits};

const MAGIC: &[u8; 8] = b"TWTICKT1";
/// What netcode takes for the key of a server that has none.
const NO_KEY: [u8; NETCODE_KEY_BYTES] = [0; NETCODE_KEY_BYTES];
/// The life of the token that a client makes for itself on loopback. A server remembers 2,048 tokens until they expire.
const SELF_MADE: Duration = Duration::from_secs(15);

/// The secret that a server shares with whatever makes its tickets. No client may have it.
///
/// As text it is 64 hexadecimal digits: see [`to_hex`](Self::to_hex), and `str::parse`.
#[derive(Clone)]
pub struct Key(pub(super) [u8; NETCODE_KEY_BYTES]);

impl Key {
    /// A new one, from the system's random generator.
    pub fn generate() -> Self {
        Self(generate_random_bytes())
    }

    /// The secret itself.
    pub fn to_hex(&self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// A ticket to the server that clients reach at `server`. Make it after that server has started: a server refuses
    /// older ones, since it cannot know which of them have been used.
    ///
    /// # Errors
    /// If no client could reach that address, or the player is past the limit.
    pub fn ticket(&self, server: SocketAddr, access: Access) -> Result<Ticket> {
        refuse_unreachable(server)?;
        if matches!(access.role, Role::Player(player) if usize::from(player.0) >= limits::PLAYERS) {
            return Err(NetError::Invalid(format!("players are numbered from 0 to {}", limits::PLAYERS - 1)));
        }
        let tokens =
            (0..limits::TICKET_USES).map(|_| token(&self.0, server, access, limits::TICKET_LIFETIME));
        Ok(Ticket { server, tokens: tokens.collect() })
    }
}

pub(super) fn refuse_unreachable(server: SocketAddr) -> Result {
    if server.ip().is_unspecified() || server.port() == 0 {
        return Err(NetError::Invalid(format!(
            "no client can reach {server}: give the server's real address and port"
        )));
    }
    Ok(())
}

impl FromStr for Key {
    type Err = NetError;

    /// The error never repeats the text.
    fn from_str(text: &str) -> Result<Self> {
        let digits: Option<Vec<_>> = text.trim().chars().map(|digit| digit.to_digit(16)).collect();
        let digits = digits.filter(|digits| digits.len() == 2 * NETCODE_KEY_BYTES);
        let digits = digits.ok_or_else(|| NetError::Invalid("a key is 64 hexadecimal digits".to_owned()))?;
        match std::array::from_fn(|at| (digits[2 * at] << 4 | digits[2 * at + 1]) as u8) {
            NO_KEY => Err(NetError::Invalid("a key of zeros is no secret".to_owned())),
            key => Ok(Self(key)),
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// Lets one client into one server, several times over, so that it can come back. It holds the keys to that client's
/// traffic: hand it over in private.
#[derive(Clone)]
pub struct Ticket {
    server: SocketAddr,
    /// Each is good for one connection.
    pub(super) tokens: Vec<ConnectToken>,
}

impl Ticket {
    /// The address that it was made for.
    pub fn server(&self) -> SocketAddr {
        self.server
    }

    /// When it stops being good for a new connection. One that is made lasts.
    pub fn expires(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.tokens[0].expire_timestamp)
    }

    /// What is sent to the client, or kept in a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        self.tokens.iter().for_each(|token| token.write(&mut bytes).expect("memory takes any write"));
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    ///
    /// # Errors
    /// If it is no ticket, or is cut short.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let invalid = |cause: &str| NetError::Invalid(cause.to_owned());
        let mut rest = bytes.strip_prefix(MAGIC).ok_or_else(|| invalid("this is not a Tickwork ticket"))?;
        let is_sound = |token: &ConnectToken| {
            let times = token.create_timestamp..=u32::MAX.into();
            token.server_addresses[0].is_some() && times.contains(&token.expire_timestamp)
        };
        let tokens: Option<Vec<_>> =
            (0..limits::TICKET_USES).map(|_| ConnectToken::read(&mut rest).ok().filter(is_sound)).collect();
        let whole = |tokens: Vec<ConnectToken>| Some(Self { server: tokens[0].server_addresses[0]?, tokens });
        let ticket = tokens.filter(|_| rest.is_empty()).and_then(whole);
        ticket
            .ok_or_else(|| invalid("the ticket is damaged or cut short; it is binary, so copy it unchanged"))
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ticket({})", self.server)
    }
}

/// A token for a server that has no key.
pub(super) fn self_made(server: SocketAddr) -> ConnectToken {
    token(&NO_KEY, server, Access::default(), SELF_MADE)
}

fn token(key: &[u8; NETCODE_KEY_BYTES], server: SocketAddr, access: Access, life: Duration) -> ConnectToken {
    let mut data = [0; NETCODE_USER_DATA_BYTES];
    (data[0], data[1]) = (access.role.to_byte(), access.user.is_some().into());
    data[2..10].copy_from_slice(&access.user.unwrap_or(0).to_le_bytes());
    // With an id of its own, a connection need not wait for its user's last to time out.
    let (id, timeout) = (u64::from_le_bytes(generate_random_bytes()), limits::SILENCE.as_secs() as i32);
    ConnectToken::generate(
        unix_time(),
        PROTOCOL_ID,
        life.as_secs(),
        id,
        timeout,
        0,
        vec![server],
        Some(&data),
        key,
    )
    .expect("a token has room for one address")
}

pub(super) fn access_in(data: &[u8; NETCODE_USER_DATA_BYTES]) -> Access {
    let user = u64::from_le_bytes(std::array::from_fn(|at| data[2 + at]));
    Access { user: (data[1] != 0).then_some(user), role: Role::from_byte(data[0]) }
}
