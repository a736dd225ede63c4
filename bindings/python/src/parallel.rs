//! Spreading one call over threads. They last only as long as the call, so there is no pool for
//! `fork` to break.

use std::ptr::with_exposed_provenance_mut;
use std::thread;

use mufu_function::{Model, Port};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A thread takes about as long to start as this many elements take to evaluate.
const LEAST_SHARE: usize = 1 << 17;

pub struct Job<'a> {
    pub model: Model<'a>,
    /// The arrays' addresses.
    pub operands: Vec<usize>,
    pub results: Vec<usize>,
    pub len: usize,
}

impl Job<'_> {
    /// # Safety
    /// Each array must hold `len` of the operation's elements, and the results be writable.
    pub unsafe fn run(&self, threads: usize) -> PyResult<()> {
        let threads = threads.min(self.len / LEAST_SHARE).max(1);
        let share = self.len.div_ceil(threads);
        let part = |index: usize| {
            let start = self.len.min(index * share);
            let at = |(address, port): (&usize, &Port)| {
                with_exposed_provenance_mut::<u8>(address + start * port.ty.size())
            };
            let function = self.model.function;
            let operands = self.operands.iter().zip(&function.operands);
            let operands: Vec<_> = operands.map(|array| at(array).cast_const()).collect();
            let results: Vec<_> = self.results.iter().zip(&function.results).map(at).collect();
            let len = share.min(self.len - start);
            // SAFETY: the part lies within the arrays, and no other thread has it.
            unsafe { mufu_host::map(self.model, &operands, &results, len) }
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
