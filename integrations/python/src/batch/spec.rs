//! A task as Python describes it, in JSON: names that are not yet checked against the scene.

use serde::Deserialize;

use crate::objects::Layer;

#[derive(Deserialize)]
pub struct Task {
    pub agents: Vec<Agent>,
    pub actions: Vec<String>,
    /// Degrees a second.
    pub turn_speed: f32,
    pub frame_skip: u32,
    pub max_steps: Option<u64>,
    /// Objects, each with the corners of the box that it starts in.
    pub scatter: Vec<(String, [f32; 3], [f32; 3])>,
    pub keep_actions: bool,
}

#[derive(Deserialize)]
pub struct Agent {
    pub player: i64,
    /// Its object, if that is not what the player controls.
    pub object: Option<String>,
    pub observations: Vec<Term>,
    pub rewards: Vec<Reward>,
    pub limits: Vec<Limit>,
}

#[derive(Deserialize)]
pub enum Term {
    Field(Field),
    Rays(Rays),
    Event(Event),
}

#[derive(Deserialize)]
pub struct Reward {
    pub term: Term,
    pub weight: f64,
    /// Whether it pays for the change since the last step.
    pub change: bool,
}

#[derive(Deserialize)]
pub struct Limit {
    pub term: Term,
    pub below: Option<f32>,
    pub above: Option<f32>,
}

#[derive(Deserialize)]
pub struct Field {
    pub object: String,
    pub path: String,
    pub scale: f32,
    pub size: Option<usize>,
}

#[derive(Deserialize)]
pub struct Rays {
    pub origin: String,
    pub count: usize,
    /// Degrees.
    pub spread: f32,
    pub pitch: f32,
    pub distance: f32,
    pub height: f32,
    pub detect: Vec<String>,
    pub layers: Option<Vec<Layer>>,
    pub ghosts: bool,
}

#[derive(Deserialize)]
pub struct Event {
    pub kind: String,
    pub object: Option<String>,
    pub other: Option<String>,
    pub details: Vec<(String, serde_json::Value)>,
}
