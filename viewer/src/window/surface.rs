//! Keeping a surface drawable, and the cursor caught, on systems that take them away or refuse them.

use winit::window::CursorGrabMode;

/// What must be done to a surface before the next frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Repair {
    None,
    Configure,
    Recreate,
}

/// What has happened to a surface since it was last configured.
#[derive(Debug)]
pub(crate) struct Health {
    size: [u32; 2],
    repair: Repair,
}

impl Health {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, repair: Repair::Configure }
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub fn resized(&mut self, size: [u32; 2]) {
        if std::mem::replace(&mut self.size, size) != size {
            self.needs(Repair::Configure);
        }
    }

    pub fn needs(&mut self, repair: Repair) {
        self.repair = self.repair.max(repair);
    }

    /// What to do before drawing; `None` while the window has no area, when configuring would be an error.
    pub fn before_frame(&mut self) -> Option<Repair> {
        (!self.size.contains(&0)).then(|| std::mem::replace(&mut self.repair, Repair::None))
    }

    /// The texture to draw to, if there is one this time.
    pub fn acquired(&mut self, result: wgpu::CurrentSurfaceTexture) -> Option<wgpu::SurfaceTexture> {
        use wgpu::CurrentSurfaceTexture::{
            Lost, Occluded, Outdated, Suboptimal, Success, Timeout, Validation,
        };
        let (texture, repair) = match result {
            Success(texture) => (Some(texture), Repair::None),
            Suboptimal(texture) => (Some(texture), Repair::Configure),
            Timeout | Occluded => (None, Repair::None),
            Outdated | Validation => (None, Repair::Configure),
            Lost => (None, Repair::Recreate),
        };
        self.needs(repair);
        texture
    }
}

/// Catches the cursor in whichever way the system allows, and says whether one did.
pub(crate) fn grab<E>(mut set: impl FnMut(CursorGrabMode) -> Result<(), E>) -> bool {
    [CursorGrabMode::Locked, CursorGrabMode::Confined].into_iter().any(|mode| set(mode).is_ok())
}

#[cfg(test)]
mod tests {
    use wgpu::CurrentSurfaceTexture::{Lost, Outdated, Timeout};

    use super::*;

    #[test]
    fn drawing_resumes_after_a_window_of_no_height() {
        let mut health = Health::new([800, 600]);
        assert_eq!([(); 2].map(|()| health.before_frame()), [Some(Repair::Configure), Some(Repair::None)]);
        health.resized([800, 0]);
        assert_eq!(health.before_frame(), None);
        health.resized([800, 600]);
        assert_eq!([(); 2].map(|()| health.before_frame()), [Some(Repair::Configure), Some(Repair::None)]);
    }

    #[test]
    fn drawing_resumes_after_a_lost_or_outdated_surface() {
        let mut health = Health::new([800, 600]);
        for (result, repair) in
            [(Lost, Repair::Recreate), (Outdated, Repair::Configure), (Timeout, Repair::None)]
        {
            assert!(health.acquired(result).is_none());
            assert_eq!([(); 2].map(|()| health.before_frame()), [Some(repair), Some(Repair::None)]);
        }
        health.acquired(Lost);
        health.resized([0, 0]);
        assert_eq!(health.before_frame(), None);
        health.resized([640, 480]);
        assert_eq!(health.before_frame(), Some(Repair::Recreate));
    }

    #[test]
    fn a_refused_grab_falls_back_and_then_gives_up() {
        assert!(grab(|mode| if mode == CursorGrabMode::Confined { Ok(()) } else { Err(()) }));
        assert!(!grab(|_| Err(())));
    }
}
