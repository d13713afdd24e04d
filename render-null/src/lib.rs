//! A Tickwork renderer that draws nothing: it checks each snapshot and keeps a digest.
