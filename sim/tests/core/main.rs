//! The sim's core, through its public API: motion, objects, hierarchy, state, rollback, input and faults.

#[path = "../support/mod.rs"]
mod support;

mod baking;
mod debugging;
mod effects;
mod faults;
mod foreign;
mod hierarchy;
mod input;
mod ledger;
mod levels;
mod motion;
mod nesting;
mod objects;
mod state;
