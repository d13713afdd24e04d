//! Tickwork's viewer: window, devices, sound and a debugging overlay.
