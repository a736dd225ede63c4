//! Any text loads as a kernel or is refused, and a launch leaves the same bytes on any number of threads.
//! The PTX of the launches in `tests/data/kernels` makes good seeds.
#![no_main]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use mufu::Simulator;
use mufu_replay::{Argument, Kernel, Launch, Reading};

/// The buffers after a launch; `None` if it is refused, faults, or takes long.
fn run(ptx: &str, threads: usize) -> Option<Vec<Vec<u8>>> {
    let kernel = Kernel::load(ptx, None, &Reading::default()).ok()?;
    let parameters = kernel.parameters().iter().enumerate();
    let arguments = parameters.map(|(index, parameter)| match parameter.size {
        8 => Argument::Buffer { index: index % 3, offset: 0 },
        size => Argument::Bytes((0..size).map(|byte| if byte == 0 { 80 } else { 0 }).collect()),
    });
    let (block, stop) = (kernel.required_block().unwrap_or([70, 1, 1]), AtomicBool::new(false));
    let mut launch = Launch::new([3, 1, 1], block, arguments.collect());
    (launch.shared_bytes, launch.threads, launch.stop) = (4096, threads, Some(&stop));

    let mut buffers = vec![(0..1 << 14).map(|at: u32| (at % 61) as u8).collect::<Vec<_>>(); 3];
    let mut slices: Vec<_> = buffers.iter_mut().map(Vec::as_mut_slice).collect();
    let ((done, wait), stop) = (mpsc::channel::<()>(), &stop);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let _ = wait.recv_timeout(Duration::from_millis(50));
            stop.store(true, Ordering::Relaxed);
        });
        let ran = kernel.launch(Simulator::default(), &launch, &mut slices, &mut String::new());
        drop(done);
        ran.ok()
    })?;
    Some(buffers)
}

libfuzzer_sys::fuzz_target!(|ptx: &str| {
    if let Some(in_order) = run(ptx, 1) {
        assert!(run(ptx, 2).is_none_or(|in_parallel| in_parallel == in_order));
    }
});
