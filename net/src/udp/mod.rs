//! The server and the client over UDP, in real time. Connection, encryption and tokens are the netcode protocol's.

mod client;
mod server;
mod ticket;

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use renetcode2::NETCODE_MAX_PACKET_BYTES;

pub use self::client::ClientSocket;
pub use self::server::ServerSocket;
pub use self::ticket::{Key, Ticket};
use crate::error::{NetError, Result};

/// Never changes: versions are compared in the hello, where a difference can be explained.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"Tickwork");
/// Datagrams read in one update, so that a flood cannot hold a tick up.
const DATAGRAMS: usize = 2048;
/// The sleep between updates while packets are awaited. Longer: round trips grow, and bursts overflow the socket's buffer.
const POLL: Duration = Duration::from_millis(4);

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

fn failed(address: SocketAddr) -> impl Fn(io::Error) -> NetError {
    move |cause| NetError::Socket { address, cause }
}

fn bind(address: SocketAddr) -> Result<UdpSocket> {
    let socket = UdpSocket::bind(address).map_err(failed(address))?;
    socket.set_nonblocking(true).map_err(failed(address)).map(|()| socket)
}

/// Gives `take` the sound datagrams that have come. It says how many came at all, and whether the system says that
/// nothing listens where some were sent.
fn drain(socket: &UdpSocket, mut take: impl FnMut(SocketAddr, &mut [u8])) -> (usize, bool) {
    let (mut buffer, mut refused) = ([0; NETCODE_MAX_PACKET_BYTES], false);
    for count in 0..DATAGRAMS {
        match socket.recv_from(&mut buffer) {
            Ok((length, from)) if is_sound(&buffer[..length]) => take(from, &mut buffer[..length]),
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return (count, refused),
            // Every other error is about one datagram.
            Err(error) => refused |= is_refusal(&error),
        }
    }
    (DATAGRAMS, refused)
}

fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::ConnectionRefused | io::ErrorKind::ConnectionReset)
}

/// A datagram starts with the length of its sequence number, then has that number, and ends with a 16-byte tag.
/// renetcode2 uses both before it has checked the tag, and panics if they are out of range.
fn is_sound(datagram: &[u8]) -> bool {
    let Some((prefix, rest)) = datagram.split_first() else { return false };
    let length = usize::from(prefix >> 4);
    length <= 8 && rest.len() >= length + 16 && (length < 8 || rest[7] < u8::MAX)
}
