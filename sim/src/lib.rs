//! Tickwork's state and tick: collision, characters, bodies, animation and snapshots.
