//! What is refused at once, by name.

/// Objects in a scene or a running sim.
pub const OBJECTS: usize = 1_000_000;
/// Triangles in a model, or in all the collision meshes of a scene.
pub const TRIANGLES: usize = 20_000_000;
/// Parts in a compound.
pub const PARTS: usize = 1024;
/// Joints in a scene or a running sim.
pub const JOINTS: usize = 1_000_000;
/// Pairs of objects that ignore each other.
pub const IGNORED_PAIRS: usize = 1_000_000;
/// Bytes in a name that a game gives an object.
pub const NAME_BYTES: usize = 1024;
/// Wheels of a vehicle.
pub const WHEELS: usize = 32;
/// Pairs of bodies that are near enough to touch in one tick. Of those that start inside each other, only a few count.
pub const BODY_PAIRS: usize = 8_000_000;
/// Pairs of bodies whose boxes overlap in one tick: as many as 10,000 bodies at one point make.
pub const OVERLAPS: usize = 50_000_000;
/// Levels of nesting: parents, includes, model nodes and values.
pub const DEPTH: usize = 256;
/// Players in a sim.
pub const PLAYERS: usize = 64;
/// Ticks a second.
pub const TICK_RATE: u32 = 1000;
/// Distance from the origin along any axis, in metres.
pub const COORDINATE: f32 = 10_000.0;
/// Speed along any axis, in metres or radians a second.
pub const SPEED: f32 = 100_000.0;
/// Cells that are voxelised for one navigation mesh. Bare floor, with nothing on it for metres, takes none.
pub const NAVIGATION_CELLS: usize = 64_000_000;
/// Polygons in one navigation mesh.
pub const NAVIGATION_POLYGONS: usize = 250_000;
/// Navigation meshes in a scene: one for each size of character.
pub const NAVIGATION_SIZES: usize = 8;
/// Navigation areas and links in a scene.
pub const NAVIGATION_AREAS: usize = 4096;
/// Particles of one emitter that are alive at once.
pub const PARTICLES: usize = 100_000;
/// Emitters that have stopped or have no object, and whose particles are alive. Past it, the oldest are dropped.
pub const LOOSE_EMITTERS: usize = 4096;
/// Bytes in a scene file or an input script.
pub const SCENE_BYTES: u64 = 64 << 20;
/// Bytes in a model file.
pub const MODEL_BYTES: u64 = 1 << 30;
/// Pixels along a side of a texture.
pub const TEXTURE_SIDE: u32 = 16_384;
