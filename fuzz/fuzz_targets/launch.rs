//! Any launch file is refused, or runs, or faults. The launches in `tests/data` are good seeds.
//!
//! An input that starts with `{` is the launch's JSON, a zero byte and its PTX. It gets buffers from here,
//! so that a change of length in either does not spoil the file around them.
#![no_main]

#[path = "../../tools/cli/src/commands/run/stored.rs"]
mod stored;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use mufu::Simulator;
use mufu_files::launch::{LaunchFile, StoredArgument};
use mufu_replay::{Kernel, Launch, Reading};

const BUFFERS: usize = 4;
const BUFFER_BYTES: usize = 1 << 15;

fn wrapped(input: &[u8]) -> Option<Vec<u8>> {
    let (json, ptx) = str::from_utf8(input).ok()?.split_once('\0')?;
    let tensor = |name: &str, start: usize, length: usize| {
        let end = start + length;
        format!(r#","{name}":{{"dtype":"U8","shape":[{length}],"data_offsets":[{start},{end}]}}"#)
    };
    let mut header = format!(r#"{{"__metadata__":{{"launch":{json:?}}}"#);
    for index in 0..BUFFERS {
        header += &tensor(&format!("before.{index}"), index * BUFFER_BYTES, BUFFER_BYTES);
    }
    header += &(tensor("ptx", BUFFERS * BUFFER_BYTES, ptx.len()) + "}");
    let (length, buffers) =
        ((header.len() as u64).to_le_bytes(), vec![0x31; BUFFERS * BUFFER_BYTES]);
    Some([&length, header.as_bytes(), &buffers, ptx.as_bytes()].concat())
}

fn run(file: &[u8]) -> Option<()> {
    let LaunchFile { ptx, call, mut before, .. } = LaunchFile::from_bytes(file).ok()?;
    // Gigabytes of scratch are allowed, but the fuzzer would take them for a fault.
    let is_large = |each: &_| matches!(each, StoredArgument::Scratch { scratch: 0x100_0000.. });
    if call.args.iter().any(is_large) {
        return None;
    }
    let kernel = Kernel::load(&ptx, Some(&call.entry), &Reading::default()).ok()?;
    let arguments = stored::arguments(&kernel, &call.args, &mut before).ok()?;
    let (mut launch, stop) =
        (Launch::new(call.grid, call.block, arguments), AtomicBool::new(false));
    (launch.shared_bytes, launch.cluster, launch.is_cooperative, launch.stop) =
        (call.shared, call.cluster, call.cooperative, Some(&stop));
    launch.addresses = call.addresses.iter().map(|address| Some((*address)?.0)).collect();

    let mut buffers = Vec::from_iter(before.iter_mut().map(|buffer| &mut buffer.bytes[..]));
    let ((done, wait), stop) = (mpsc::channel::<()>(), &stop);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let _ = wait.recv_timeout(Duration::from_millis(50));
            stop.store(true, Ordering::Relaxed);
        });
        let ran = kernel.launch(Simulator::default(), &launch, &mut buffers, &mut String::new());
        drop(done);
        ran.ok().map(drop)
    })
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match input.first() {
        Some(b'{') => wrapped(input).and_then(|file| run(&file)),
        _ => run(input),
    };
});
