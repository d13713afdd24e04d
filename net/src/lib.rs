//! Tickwork's dedicated server and its predicting client.
//!
//! The [`Server`] owns the clock and decides each tick's input frame. A [`Client`] runs ahead of it by its round trip,
//! predicts, and rolls back to the server's frames. Only inputs travel in steady play; a state is sent to a client that
//! joins, and to one whose checksum differs.
//!
//! Neither knows a socket or a clock: they are given packets and elapsed time. [`ServerSocket`] and [`ClientSocket`] run
//! them over encrypted UDP, and [`SimulatedNetwork`] over a seeded imitation of a bad network.
//!
//! ```
//! use std::time::Duration;
//! use tickwork_net::{Access, Client, ClientOptions, Conditions, Server, ServerOptions, SimulatedNetwork};
//! use tickwork_sim::{Content, Plain, PlayerInput, Sim};
//!
//! let content = Content::bake(Default::default())?;
//! let mut server = Server::new(Sim::new(content.clone(), &Plain)?, ServerOptions::default().ticks(60))?;
//! let mut client = Client::new(Sim::new(content, &Plain)?, ClientOptions::default());
//!
//! let mut network = SimulatedNetwork::new(7);
//! let conditions = Conditions::default().lag(Duration::from_millis(80)).loss(0.1);
//! let id = network.connect(&mut server, Access::default(), conditions);
//! while !client.is_over() {
//!     network.update_server(&mut server, Duration::from_millis(10))?;
//!     network.update_client(id, &mut client, |_, _| PlayerInput::idle())?;
//! }
//! assert_eq!(client.confirmed().map(|it| it.checksum), Some(server.sim().checksum()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod assembly;
mod client;
mod error;
mod frame;
pub mod limits;
mod message;
mod packing;
mod reliable;
mod server;
mod simulated;
mod smoothing;
mod stream;
mod udp;
mod wire;

pub use self::access::{Access, ClientId, Role};
pub use self::client::{Client, ClientOptions, ClientStatus, Confirmed, Desync, Stats};
pub use self::error::NetError;
pub use self::server::{Notice, Server, ServerOptions};
pub use self::simulated::{Conditions, SimulatedNetwork};
pub use self::smoothing::Smoothing;
pub use self::udp::{ClientSocket, Key, ServerSocket, Ticket};
