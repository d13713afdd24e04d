//! Tickwork's scene files, input scripts and model importers.
