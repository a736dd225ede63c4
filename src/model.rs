//! One instruction sequence, compiled for each machine.

use crate::backend::ArrayLoops;
use crate::machine::trace::Trace;
use crate::machine::{MAX_OPERANDS, MAX_RESULTS, Scalar, Sequence};
use crate::rom::Rom;

pub(crate) struct Model {
    pub evaluate: fn(&Rom, [u32; MAX_OPERANDS]) -> [u32; MAX_RESULTS],
    pub trace: fn(&Rom, [u32; MAX_OPERANDS]) -> Trace,
    pub array_loops: ArrayLoops,
    #[cfg(test)]
    pub listing: fn() -> std::string::String,
}

impl Model {
    pub const fn of<S: Sequence>() -> Self {
        Self {
            evaluate: |rom, operands| S::run(&Scalar(rom), operands),
            trace: Trace::of::<S>,
            array_loops: ArrayLoops::of::<S>(),
            #[cfg(test)]
            listing: crate::machine::listing::of::<S>,
        }
    }
}
