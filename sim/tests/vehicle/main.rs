//! Vehicles, through the public API.

#[allow(dead_code, reason = "it is the characters' too")]
#[path = "../character/course.rs"]
mod course;
mod driving;
mod garage;
mod grounds;
mod properties;
mod seats;
#[path = "../support/mod.rs"]
mod support;
