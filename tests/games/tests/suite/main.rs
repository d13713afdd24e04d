//! Whole matches: the heist, play over GGRS, and the repository's recordings.

mod heist;
mod netplay;
mod recordings;
