//! Tickwork's replays and saves: record, verify, seek, diff, self-check and fuzz.
