//! A small shooter, written on Tickwork's public API.
