//! What CUDA's runtime does for a thread: `printf`, `malloc`, `free` and a failed `assert`.

use crate::error::{Error, Result};
use crate::execute::output::printf;
use crate::execute::plan::steps::Act;
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};
use crate::form::program::Effect;
use crate::limits;

use super::world::World;

const NO_ROOM: &str =
    "malloc finds no room in the device's heap, and gives null; a card runs out a little sooner";

impl World<'_> {
    /// One thread's call of `printf`, `malloc` or `free`, and its result.
    pub(super) fn serve(&mut self, registers: &Registers, step: &Act, lane: usize) -> Result<u64> {
        let first = registers.get(step.operands[0], lane);
        match step.effect {
            Effect::Print => {
                self.print(lane, first, registers.get(step.operands[1], lane), step.line)
            }
            Effect::Malloc => self.global.malloc(first).inspect(|&address| {
                if address == 0 {
                    self.ledger.findings.note(NO_ROOM, step.line);
                }
            }),
            _ if first == 0 => Ok(0),
            _ => self.memory().free(first).map(|()| 0),
        }
    }

    fn print(&mut self, lane: usize, format: u64, arguments: u64, line: u32) -> Result<u64> {
        let (text, count, end) = printf::format(&mut self.memory(), lane, format, arguments)?;
        self.check(|checker| checker.print(lane, arguments..end, line));
        let printed = &mut self.ledger.findings.printed;
        *printed += &text;
        match printed.len() <= limits::PRINTED_BYTES {
            true => Ok(count),
            false => Err(Error::limit(format!(
                "the kernel prints more than {} MB",
                limits::PRINTED_BYTES >> 20
            ))),
        }
    }

    pub(super) fn failed_assertion(
        &mut self,
        registers: &Registers,
        operands: &[Slot],
        lanes: &Mask,
    ) -> Result<Error> {
        let lane = lanes.first_lane().unwrap_or(0);
        let [message, file, line] =
            [0, 1, 2].map(|position| registers.get(operands[position], lane));
        let (message, file) =
            (self.memory().string(lane, message)?, self.memory().string(lane, file)?);
        Ok(Error::fault(format!("the assertion `{message}` failed, at {file}:{line}")))
    }
}
