//! Why there is no picture.

/// Why a renderer could not start or draw.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// Neither a graphics card nor a software adapter answered.
    #[error(
        "no graphics adapter was found ({0})\nInstall your graphics card's Vulkan driver, or a software one: on \
         Debian and Ubuntu, `apt-get install mesa-vulkan-drivers libvulkan1`. `run` and `verify` need none."
    )]
    NoAdapter(String),
    /// The adapter cannot read storage buffers from a vertex shader, as under WebGL 2 and OpenGL before 4.3.
    #[error(
        "the graphics adapter has no storage buffers for vertex shaders\nUse a Vulkan, Metal, DirectX 12 or \
         OpenGL 4.3 driver: on Debian and Ubuntu, `apt-get install mesa-vulkan-drivers libvulkan1`."
    )]
    Unsupported,
    /// A picture with no pixels, or with more than the adapter can draw.
    #[error("cannot draw {} × {} pixels: each side must be from 1 to {limit}", size[0], size[1])]
    #[non_exhaustive]
    Size {
        /// What was asked for.
        size: [u32; 2],
        /// The longest side.
        limit: u32,
    },
    /// The device refused or lost the work, for instance for lack of memory.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// A picture could not be turned into a file's bytes.
    #[error("cannot encode the picture: {0}")]
    Encode(String),
}

impl RenderError {
    pub(crate) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }

    pub(crate) fn encode(cause: impl ToString) -> Self {
        Self::Encode(cause.to_string())
    }
}
