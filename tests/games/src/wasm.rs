//! What `.ci/verify-wasm.mjs` calls. The target has no files, so the script passes each replay through one
//! buffer, and reads the verdict back from it.
#![allow(unsafe_code, reason = "an export needs `no_mangle`; the names are used nowhere else in the module")]

use std::sync::Mutex;

static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Sets the buffer's length, keeping what it holds, and returns where it starts.
#[unsafe(no_mangle)]
extern "C" fn tickwork_buffer(length: usize) -> *mut u8 {
    let mut buffer = BUFFER.lock().unwrap();
    buffer.resize(length, 0);
    buffer.as_mut_ptr()
}

/// Verifies the replay in the buffer, leaves the verdict there, and returns its length: negative on a failure.
#[unsafe(no_mangle)]
extern "C" fn tickwork_verify() -> isize {
    let mut buffer = BUFFER.lock().unwrap();
    let (sign, verdict) = match crate::verify_bytes(std::mem::take(&mut buffer)) {
        Ok(ticks) => (1, format!("{ticks} ticks")),
        Err(cause) => (-1, cause),
    };
    *buffer = verdict.into_bytes();
    sign * buffer.len() as isize
}
