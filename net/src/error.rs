//! Why a server or a client cannot go on.

use std::io;
use std::net::SocketAddr;

pub(crate) type Result<T = ()> = std::result::Result<T, NetError>;

/// Why a server or a client cannot go on, or could not do what it was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// A tick failed, a level could not be loaded, or a command was refused.
    #[error(transparent)]
    Sim(#[from] tickwork_sim::Error),
    /// The recording could not be written.
    #[error(transparent)]
    File(#[from] tickwork_harness::FileError),
    /// The system refused a socket.
    #[error("cannot use {address}: {cause}")]
    #[non_exhaustive]
    Socket {
        /// What was to be listened on, or sent to.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// An option, a key or a ticket cannot be used, or a limit was passed.
    #[error("{0}")]
    Invalid(String),
    /// The server did not let this client in.
    #[error("the server refused this client: {0}")]
    Refused(String),
    /// The server put this client out.
    #[error("the server dropped this client: {0}")]
    Dropped(String),
    /// A tick failed on the server, which ended the match.
    #[error("the match failed on the server: {0}")]
    ServerFault(String),
    /// The server does not answer, or sends what no Tickwork server does.
    #[error("{0}")]
    Connection(String),
}
