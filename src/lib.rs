//! A deterministic 3D game simulation core.
