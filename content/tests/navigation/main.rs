//! Navigation in scene files, and on real levels.

mod keys;
mod levels;
