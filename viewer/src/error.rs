//! Why the viewer could not open, or could not finish.

/// Why [`view`](crate::view) failed. Each says what to mend, install or run instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ViewError {
    /// There is no window system to talk to.
    #[error(
        "cannot show a window: {0}\nRun it on a desktop, or under `xvfb-run` (on Debian and Ubuntu, `apt-get install \
         xvfb xauth libxkbcommon-x11-0`). `render` draws pictures with no display."
    )]
    NoDisplay(String),
    /// There is no adapter, or it failed.
    #[error(transparent)]
    Render(#[from] tickwork_render_wgpu::RenderError),
    /// A scene or a model could not be loaded.
    #[error(transparent)]
    Content(#[from] tickwork_content::Error),
    /// A replay could not be read or written.
    #[error(transparent)]
    File(#[from] tickwork_harness::FileError),
    /// The game refused the scene, or a tick failed.
    #[error(transparent)]
    Sim(#[from] tickwork_sim::Error),
    /// A server refused this client, or was lost.
    #[error(transparent)]
    Net(#[from] tickwork_net::NetError),
    /// The settings file, or an option, has a mistake.
    #[error("{0}")]
    Invalid(String),
}

pub(crate) type Result<T = ()> = std::result::Result<T, ViewError>;
