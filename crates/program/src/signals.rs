//! Leaving no unfinished file behind when a signal ends the program.

use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Starts a thread that waits for a signal, cleans up, and lets the signal take its usual course.
pub(crate) fn watch() -> io::Result<()> {
    // With any handler, a write beyond the limit on a file's size fails as one to a full disk does.
    signal_hook::flag::register(SIGXFSZ, Default::default())?;
    // Where it is not known what the caller has ignored, `nohup` must be assumed.
    let ignored = ignored_mask().unwrap_or(1 << (SIGHUP - 1));
    let heeded = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|it| ignored >> (it - 1) & 1 == 0);
    let mut signals = Signals::new(heeded)?;
    let wait = move || {
        for signal in &mut signals {
            mufu_files::discard_unfinished_then(|| drop(emulate_default_handler(signal)));
        }
    };
    thread::Builder::new().spawn(wait).map(drop)
}

/// A bit for each signal that is ignored, from signal 1.
fn ignored_mask() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
