//! Tickwork's scene files, input scripts and model importers.

pub mod model;
