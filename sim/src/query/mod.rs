//! Casts, overlaps and sight, for games.
