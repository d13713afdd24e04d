//! GGRS's messages as bytes: to send them from one address, and to look inside them.

use std::io;
use std::net::{SocketAddr, UdpSocket};

use bincode::config::legacy;
use ggrs::{Frame, Message, NonBlockingSocket};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The longest datagram that is read, as in GGRS's own socket.
const DATAGRAM_BYTES: usize = 4096;
/// Datagrams read in one poll, so that a flood cannot hold a frame up.
const DATAGRAMS: usize = 1024;

fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, legacy()).expect("a message is plain data")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    bincode::serde::decode_from_slice(bytes, legacy().with_limit::<{ 1 << 20 }>()).ok().map(|it| it.0)
}

/// A UDP socket for GGRS that listens on one address. GGRS's own listens on all that the machine has.
#[derive(Debug)]
pub struct Udp(UdpSocket);

impl Udp {
    /// Port 0 takes any that is free.
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true).map(|()| Self(socket))
    }

    /// Where it listens, with the real port.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

impl NonBlockingSocket<SocketAddr> for Udp {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        // A datagram that the system refuses is one more that is lost.
        let _ = self.0.send_to(&encode(message), to);
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (mut buffer, mut messages) = ([0; DATAGRAM_BYTES], Vec::new());
        for _ in 0..DATAGRAMS {
            match self.0.recv_from(&mut buffer) {
                Ok((length, from)) => messages.extend(decode(&buffer[..length]).map(|it| (from, it))),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // Every other error is about one datagram.
                Err(_) => {}
            }
        }
        messages
    }
}

/// A [`Message`] of one of the first four kinds. GGRS keeps the fields private, but lets it be serialised.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Opened {
    /// The sender's random number for this link.
    pub magic: u16,
    pub body: Body,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Body {
    SyncRequest(u32),
    SyncReply(u32),
    Input(Inputs),
    /// The last frame of the receiver's that the sender has.
    InputAck(Frame),
}

/// All of the sender's inputs that the receiver has not acknowledged.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// By handle.
    pub view: Vec<Standing>,
    pub hangs_up: bool,
    pub start: Frame,
    pub acknowledged: Frame,
    /// Their differences from the input before `start`.
    pub bytes: Vec<u8>,
}

/// What a peer knows of a player.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Standing {
    pub is_gone: bool,
    /// The last frame whose input it has.
    pub last: Frame,
}

impl Default for Standing {
    fn default() -> Self {
        Self { is_gone: false, last: ggrs::NULL_FRAME }
    }
}

impl Opened {
    pub fn of(message: &Message) -> Option<Self> {
        decode(&encode(message))
    }

    pub fn close(&self) -> Option<Message> {
        decode(&encode(self))
    }
}
