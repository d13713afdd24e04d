//! The harness, used as a game would use it.

mod check;
mod damage;
mod diff;
mod evolve;
mod fuzz;
mod game;
mod outcome;
mod play;
mod record;
mod tours;
mod verify;
