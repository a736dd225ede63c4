//! Where a call lies on its threads' stacks.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::execute::plan::steps::Routine;
use crate::limits;

/// Frames start at multiples of this, which is the size of the widest access.
const FRAME_ALIGNMENT: u64 = 32;

#[derive(Clone, Copy, Default)]
pub(crate) struct Stack {
    /// The calls up to this one, and the host's bytes for their registers.
    pub depth: usize,
    register_bytes: usize,
    /// In local memory: the routine's variables, and then what `alloca` has taken in any lane.
    pub start: u64,
    variables_end: u64,
    pub end: u64,
}

impl Stack {
    /// That of a call which this one makes.
    pub fn above(self, routine: &Routine) -> Result<Self> {
        let (depth, register_bytes) = (self.depth + 1, self.register_bytes + 8 * routine.size);
        let end = self.end + routine.local_bytes.next_multiple_of(FRAME_ALIGNMENT);
        if depth > limits::CALL_DEPTH {
            return Err(Error::limit(format!(
                "calls are nested more than {} deep",
                limits::CALL_DEPTH
            )));
        }
        if end > limits::LOCAL_BYTES || register_bytes > limits::REGISTER_BYTES {
            return Err(Error::limit(format!(
                "the {depth} nested call(s) need too much local memory or too many registers"
            )));
        }
        Ok(Self { depth, register_bytes, start: self.end, variables_end: end, end })
    }

    /// Makes room for so many bytes above the variables, and gives all the room that there is.
    pub fn allocate(&mut self, height: u64) -> Result<Range<u64>> {
        self.end = self.end.max(self.variables_end + height.next_multiple_of(FRAME_ALIGNMENT));
        match self.end <= limits::LOCAL_BYTES {
            true => Ok(self.variables_end..self.end),
            false => Err(Error::limit(format!(
                "alloca goes over the {} bytes of a stack",
                limits::LOCAL_BYTES
            ))),
        }
    }

    /// Gives back what `alloca` has taken.
    pub fn restart(&mut self) {
        self.end = self.variables_end;
    }
}
