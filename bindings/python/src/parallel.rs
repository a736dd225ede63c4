//! Spreading one call over threads. They last only as long as the call, so there is no pool for
//! `fork` to break.

use std::ptr::with_exposed_provenance_mut;
use std::thread;

use mufu::{Operation, Simulator};
use mufu_modes::with_default_modes;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A thread takes about as long to start as this many elements take to evaluate.
const LEAST_SHARE: usize = 1 << 17;

pub struct Job {
    pub simulator: Simulator<'static>,
    pub op: &'static Operation,
    /// The arrays' addresses.
    pub operands: Vec<usize>,
    pub results: Vec<usize>,
    pub len: usize,
}

impl Job {
    /// # Safety
    /// Each array must hold `len` of the operation's elements, and the results be writable.
    pub unsafe fn run(&self, threads: usize) -> PyResult<()> {
        let threads = threads.min(self.len / LEAST_SHARE).max(1);
        let share = self.len.div_ceil(threads);
        let part = |index: usize| {
            let start = self.len.min(index * share);
            let at = |address: &usize| {
                with_exposed_provenance_mut::<u8>(address + start * self.op.format.size())
            };
            let operands: Vec<_> =
                self.operands.iter().map(|address| at(address).cast_const()).collect();
            let results: Vec<_> = self.results.iter().map(at).collect();
            let len = share.min(self.len - start);
            // SAFETY: the part lies within the arrays, and no other thread has it.
            with_default_modes(|| unsafe {
                self.simulator.map_raw(self.op, &operands, &results, len)
            })
            .map_err(|error| PyValueError::new_err(error.to_string()))
        };
        thread::scope(|scope| {
            let spawn = |index| thread::Builder::new().spawn_scoped(scope, move || part(index));
            let others = (1..threads).map(spawn).collect::<Result<Vec<_>, _>>()?;
            part(0)?;
            others.into_iter().try_for_each(|other| {
                other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }
}
