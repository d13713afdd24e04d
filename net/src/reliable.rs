//! Messages of any size from the server to a client, whole and in order, over a reliable channel of renet2.
//!
//! Nothing goes the other way but acknowledgements, so a client cannot make the server hold any message.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use renet2::{ChannelConfig, ConnectionConfig, RenetClient, SendType};

use crate::limits;
use crate::message::{Message, RELIABLE};
use crate::wire::{Parsed, Reader, require};

const CHANNEL: u8 = 0;
/// Bytes of a message in one packet. Past 1,200, renet2 would slice it, with no limit on how much is in flight.
const CHUNK: usize = 1150;
/// Chunks in flight. Fewer: states take longer. More: on a lossy link the client has over 63 gaps to acknowledge, and
/// renet2 hangs up.
const WINDOW: usize = 32;
const WINDOW_BYTES: usize = WINDOW * (CHUNK + 1);
const RESEND: Duration = Duration::from_millis(400);
/// Between acknowledgements while chunks flow. Longer: gaps pile up.
const ACKNOWLEDGE: Duration = Duration::from_millis(50);
/// How often the channel is looked after when it has carried nothing for [`LINGER`], if either end still waits for the
/// other. If not it is left alone, since renet2 would acknowledge acknowledgements for ever.
const IDLE: Duration = Duration::from_millis(500);
const LINGER: Duration = Duration::from_secs(2);
/// renet2's first byte for a slice. It trusts the slice's index, and panics on a wrong one.
const SLICE: u8 = 2;
/// The most bytes in a message: a state that would not compress.
const MESSAGE_BYTES: usize = limits::STATE_BYTES + limits::STATE_BYTES / 8;

pub(crate) struct Reliable {
    renet: RenetClient,
    /// What is yet to be given to renet2: bytes, how many of them have gone, and whether they end their message.
    waiting: VecDeque<(Arc<[u8]>, usize, bool)>,
    /// The start of the message that is arriving.
    partial: Vec<u8>,
    is_sender: bool,
    /// Whether a packet has come since it was last looked after.
    has_heard: bool,
    served_at: Duration,
    /// When a chunk was last taken on or delivered.
    pub progress_at: Duration,
}

fn channel(max_memory_usage_bytes: usize) -> Vec<ChannelConfig> {
    let send_type = SendType::ReliableOrdered { resend_time: RESEND };
    vec![ChannelConfig { channel_id: CHANNEL, max_memory_usage_bytes, send_type }]
}

impl Reliable {
    pub fn sender(now: Duration) -> Self {
        Self::new(ConnectionConfig::from_channels(Vec::new(), channel(WINDOW_BYTES)), true, now)
    }

    pub fn receiver(now: Duration) -> Self {
        Self::new(ConnectionConfig::from_channels(channel(MESSAGE_BYTES), Vec::new()), false, now)
    }

    fn new(mut config: ConnectionConfig, is_sender: bool, now: Duration) -> Self {
        config.ack_config.ack_send_timeout = ACKNOWLEDGE;
        let mut renet = RenetClient::new(config, false);
        renet.set_connected();
        let (waiting, partial, has_heard) = Default::default();
        Self { renet, waiting, partial, is_sender, has_heard, served_at: now, progress_at: now }
    }

    pub fn send(&mut self, message: &Message, state: Option<Arc<[u8]>>) {
        self.waiting.push_back((message.to_bytes().into(), 0, state.is_none()));
        self.waiting.extend(state.map(|state| (state, 0, true)));
    }

    pub fn is_sending(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn is_broken(&self) -> bool {
        self.renet.is_disconnected()
    }

    pub fn receive(&mut self, packet: Reader<'_>) -> Parsed {
        require(packet.0.first() != Some(&SLICE))?;
        let was_broken = self.is_broken();
        self.renet.process_packet(packet.0);
        self.has_heard = true;
        require(was_broken || !self.is_broken())
    }

    /// The next whole message. Only a receiver has any.
    pub fn next(&mut self, now: Duration) -> Parsed<Option<Vec<u8>>> {
        while let Some(chunk) = self.renet.receive_message(CHANNEL) {
            self.progress_at = now;
            let mut chunk = Reader(&chunk);
            let is_last = chunk.byte()? != 0;
            require(self.partial.len() + chunk.0.len() <= MESSAGE_BYTES)?;
            self.partial.extend_from_slice(chunk.0);
            if is_last {
                return Ok(Some(std::mem::take(&mut self.partial)));
            }
        }
        Ok(None)
    }

    pub fn transmit(&mut self, now: Duration, packet: &mut Vec<u8>, send: &mut impl FnMut(&[u8])) {
        while let Some((bytes, gone, ends)) = self.waiting.front_mut()
            && self.renet.can_send_message(CHANNEL, CHUNK + 1)
        {
            let end = bytes.len().min(*gone + CHUNK);
            let is_last = u8::from(*ends && end == bytes.len());
            self.renet.send_message(CHANNEL, [&[is_last], &bytes[*gone..end]].concat());
            (*gone, self.progress_at) = (end, now);
            if end == bytes.len() {
                self.waiting.pop_front();
            }
        }
        let is_idle = now - self.progress_at > LINGER;
        if now - self.served_at < if is_idle { IDLE } else { crate::stream::SHORTEST_GAP } {
            return;
        }
        self.renet.update(now - std::mem::replace(&mut self.served_at, now));
        let has_heard = std::mem::take(&mut self.has_heard);
        let is_awaited = if self.is_sender {
            self.renet.channel_available_memory(CHANNEL) < WINDOW_BYTES
        } else {
            has_heard
        };
        if is_idle && !is_awaited {
            return;
        }
        for payload in self.renet.get_packets_to_send() {
            packet.clear();
            packet.push(RELIABLE);
            packet.extend_from_slice(payload);
            send(packet);
        }
    }
}
