//! The server and its clients: on a simulated network, and over UDP on loopback.

mod crowd;
mod door;
mod game;
mod generated;
mod limits;
mod play;
mod smoothing;
mod table;
mod udp;
