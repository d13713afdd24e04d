//! The sim's core, through its public API: motion, objects, hierarchy, state, rollback, input and faults.

#[path = "../support/mod.rs"]
mod support;

mod baking;
mod changing;
mod debugging;
mod effects;
mod faults;
mod foreign;
mod hierarchy;
mod ignoring;
mod input;
mod ledger;
mod levels;
mod motion;
mod names;
mod nesting;
mod objects;
mod state;
