//! Draws Tickwork snapshots with wgpu.
