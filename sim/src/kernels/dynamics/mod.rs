//! Rigid-body dynamics: contacts, islands and the solver.

pub(crate) mod contact;
pub(crate) mod islands;
pub(crate) mod solver;
