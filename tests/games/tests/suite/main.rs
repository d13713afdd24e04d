//! Whole matches: the heist, play over GGRS, and the repository's recordings, frozen ones too.

mod frozen;
mod heist;
mod netplay;
mod recordings;
