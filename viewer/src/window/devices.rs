//! The devices that a build may have: speakers and gamepads. One that will not open is a warning.

use crate::input::Command;
use crate::session::Session;

pub(super) struct Devices {
    /// With the assets whose sounds it has decoded.
    #[cfg(feature = "audio")]
    speaker: Option<(crate::sound::speaker::Speaker, std::sync::Arc<tickwork_content::Assets>)>,
    #[cfg(feature = "gamepad")]
    gamepads: Option<crate::input::gamepad::Gamepads>,
}

impl Devices {
    #[cfg_attr(not(any(feature = "audio", feature = "gamepad")), expect(unused_variables))]
    pub fn open(session: &mut Session<'_>) -> Self {
        Self {
            #[cfg(feature = "audio")]
            speaker: crate::sound::speaker::Speaker::open()
                .map(|speaker| (speaker, Default::default()))
                .map_err(|cause| session.notices.warn(cause))
                .ok(),
            #[cfg(feature = "gamepad")]
            gamepads: crate::input::gamepad::Gamepads::open()
                .map_err(|cause| session.notices.warn(cause))
                .ok(),
        }
    }

    /// Reads the gamepads, and returns what they told the viewer.
    #[cfg_attr(not(feature = "gamepad"), expect(unused_variables))]
    pub fn poll(&mut self, session: &mut Session<'_>) -> Vec<Command> {
        #[cfg(feature = "gamepad")]
        if let Some(gamepads) = &mut self.gamepads {
            let commands = gamepads.poll(&mut session.controls, session.players);
            if session.focused {
                return commands;
            }
            // A pad reports to every program, whichever it is meant for.
            session.controls.release_all();
        }
        Vec::new()
    }

    /// Plays the sounds that have started, and those that last.
    pub fn play(&mut self, session: &mut Session<'_>) {
        #[cfg(feature = "audio")]
        if let Some((speaker, loaded)) = &mut self.speaker {
            let (content, assets) = &session.level;
            if !std::sync::Arc::ptr_eq(loaded, assets) {
                *loaded = assets.clone();
                speaker.load(content, assets).into_iter().for_each(|warning| session.notices.warn(warning));
            }
            let listeners: Vec<_> =
                session.viewports().into_iter().map(|(_, viewport)| viewport.view).collect();
            speaker.volume = session.settings.volume as f32;
            speaker.follow(session.timeline.sim().world());
            speaker.play(&session.sounds, &listeners);
            speaker.cancel(&session.undone_sounds);
            let speed = if session.is_running() { session.pace.speed() as f32 } else { 0.0 };
            speaker.mirror(&session.current.snapshot.voices, &listeners, speed);
        }
        session.sounds.clear();
        session.undone_sounds.clear();
    }
}
