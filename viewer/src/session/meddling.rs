//! Reaching into the run: dragging a body, and sending a game's commands. Both are input, so they are recorded.

use tickwork_content::InputScript;
use tickwork_sim::math::Vec2;
use tickwork_sim::{Cast, Command, Drag, Filter, InputFrame, PlayerId};

use super::Session;
use crate::lens::Lens;

/// A body that the mouse holds.
pub(crate) struct Hold {
    pub drag: Drag,
    /// As it was at the start: a camera that follows the body would otherwise lead it away.
    lens: Lens,
    place: Vec2,
    depth: f32,
}

impl Hold {
    /// Moves the target to a place in the window, and by `notches` of the wheel away from the eye.
    pub fn aim(&mut self, place: Option<Vec2>, notches: f32) {
        self.place = place.unwrap_or(self.place);
        self.depth = (self.depth * 1.08_f32.powf(notches)).clamp(self.lens.view.near, self.lens.view.far);
        self.drag.target = self.lens.point(self.place, self.depth);
    }
}

impl Session<'_> {
    /// The body that is seen at a place in the window, if it could be dragged now.
    pub fn body_at(&self, place: Vec2) -> Option<Hold> {
        let can_drag = self.timeline.is_live() && self.timeline.online.is_none();
        let lens = self.lenses().into_iter().map(|it| it.1).find(|lens| can_drag && lens.covers(place))?;
        let (world, eye) = (self.timeline.sim().world(), lens.view.eye.position);
        let filter = lens.view.hides.into_iter().fold(Filter::default(), Filter::excluding);
        let hits = world.cast_all(Cast::ray(eye, lens.point(place, 1.0) - eye, lens.view.far), &filter);
        // A wall that is not drawn, or that the eye is inside, hides nothing.
        let hit = hits.into_iter().find(|hit| {
            Drag::moves(world, hit.object)
                || hit.distance > 0.0 && self.current.snapshot.instance(hit.object).is_some()
        })?;
        let anchor = world.transform(hit.object).ok()?.to_local(hit.point);
        let drag = Drag::new(hit.object, anchor, hit.point);
        Drag::moves(world, hit.object).then_some(Hold { drag, lens, place, depth: lens.depth(hit.point) })
    }

    /// The value of a game's command with every field zero, as an input script would have it.
    pub fn blank_value(&self, name: &str) -> String {
        let (sim, mut frame) = (self.timeline.sim(), InputFrame::default());
        frame.commands.extend(sim.blank_command(name));
        let script = InputScript::from_frames(0, [&frame]).to_toml(sim.input_names());
        script.lines().find_map(|line| line.strip_prefix("value = ")).unwrap_or_default().to_owned()
    }

    /// Sends a game's command with the next tick. `value` is written as in an input script. The error is for the user.
    pub fn send(&mut self, name: &str, sender: Option<PlayerId>, value: &str) -> Result<(), String> {
        if !self.timeline.is_live() {
            return Err("Take control first: the ticks to come have their input already".into());
        }
        let mut command = self.command(name, value).map_err(|error| error.to_string())?;
        command.player = sender;
        match &mut self.timeline.online {
            Some(online) => online.client.send(&command).map_err(|error| error.to_string())?,
            None => self.outbox.push(command),
        }
        self.notices
            .tell(format!("Sent {name}{}", if self.is_running() { "" } else { ", for the next tick" }));
        Ok(())
    }

    fn command(&self, name: &str, value: &str) -> crate::error::Result<Command> {
        let (sim, mut frame) = (self.timeline.sim(), InputFrame::default());
        let value = if value.trim().is_empty() { String::new() } else { format!("value = {value}") };
        let text = format!("[[command]]\ntick = 0\nname = {}\n{value}", toml::Value::from(name));
        InputScript::parse(&text, name, sim.input_names())?.frame(0, &mut frame);
        sim.check_input(&frame)?;
        Ok(frame.commands.swap_remove(0))
    }
}
