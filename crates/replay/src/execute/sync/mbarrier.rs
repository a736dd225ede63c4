//! A barrier in 8 bytes of shared memory, in the format of the card's `mbarrier.init`.
//!
//! | bits | hold |
//! |---|---|
//! | 63 | the parity of the current phase |
//! | 43 to 62 | the arrivals that this phase still needs, negated |
//! | 21 to 41 | the bytes that it still needs, negated |
//! | 1 to 20 | the arrivals that each later phase needs, negated |

use crate::error::{Error, Result};
use crate::execute::memory::region::Region;
use crate::execute::memory::spaces::Memory;
use crate::form::synchronization::Mbarrier;

const EXPECTED_SHIFT: u32 = 1;
const BYTES_SHIFT: u32 = 21;
const BYTES_MASK: u64 = (1 << 21) - 1;

#[derive(Clone, Copy, Default)]
struct State {
    parity: u64,
    pending: u64,
    /// It wraps below zero, when bytes come before they are expected.
    bytes: u64,
    expected: u64,
}

impl State {
    fn of(word: u64) -> Self {
        let field = |shift: u32, mask: u64| (word >> shift).wrapping_neg() & mask;
        Self {
            parity: word >> 63,
            pending: field(Mbarrier::PENDING_SHIFT, Mbarrier::COUNT_MASK),
            bytes: field(BYTES_SHIFT, BYTES_MASK),
            expected: field(EXPECTED_SHIFT, Mbarrier::COUNT_MASK),
        }
    }

    fn word(self) -> u64 {
        let field = |count: u64, shift: u32, mask: u64| (count.wrapping_neg() & mask) << shift;
        self.parity << 63
            | field(self.pending, Mbarrier::PENDING_SHIFT, Mbarrier::COUNT_MASK)
            | field(self.bytes, BYTES_SHIFT, BYTES_MASK)
            | field(self.expected, EXPECTED_SHIFT, Mbarrier::COUNT_MASK)
    }

    /// After some arrivals, and with more bytes to come, or fewer. That may complete the phase.
    fn after(self, arrivals: u64, bytes: u64) -> Result<Self> {
        let pending = self.pending.checked_sub(arrivals).ok_or_else(|| {
            Error::fault(
                "an mbarrier gets more arrivals than its phase has left, or was never initialised",
            )
        })?;
        Ok(match (pending, self.bytes.wrapping_add(bytes) & BYTES_MASK) {
            (0, 0) => Self { parity: self.parity ^ 1, pending: self.expected, bytes: 0, ..self },
            (pending, bytes) => Self { pending, bytes, ..self },
        })
    }
}

/// Runs one thread's operation, and gives its result. It also tells whether a phase has become complete,
/// or a test has found that it is.
pub(crate) fn run(
    memory: &mut Memory,
    lane: usize,
    op: Mbarrier,
    [address, number]: [u64; 2],
) -> Result<(u64, bool)> {
    let location @ (Region::Shared(_), _) = memory.check(lane, address, 8)? else {
        return Err(Error::fault("an mbarrier must be in shared memory"));
    };
    let word = memory.read_checked(lane, location, 8)?;
    let old = State::of(word);
    let new = match op {
        // Only the current phase and the one before it can be asked for.
        Mbarrier::Test { by_parity } => {
            let is_complete = old.parity != if by_parity { number & 1 } else { number >> 63 };
            return Ok((is_complete.into(), is_complete));
        }
        _ if number > Mbarrier::COUNT_MASK || op == Mbarrier::Init && number == 0 => {
            return Err(Error::fault(format!("an mbarrier cannot count {number}")));
        }
        Mbarrier::Init => State { pending: number, expected: number, ..State::default() },
        Mbarrier::Invalidate => State::default(),
        Mbarrier::Arrive { expects, drops } => {
            let (arrivals, bytes) = if expects { (1, number) } else { (number, 0) };
            let expected = old.expected.saturating_sub(if drops { arrivals } else { 0 });
            State { expected, ..old }.after(arrivals, bytes)?
        }
        Mbarrier::Expect => old.after(0, number)?,
        Mbarrier::Complete => old.after(0, number.wrapping_neg())?,
        Mbarrier::AfterCopies => old.after(number, 0)?,
    };
    memory.write_checked(lane, location, 8, new.word()).map(|()| (word, new.parity != old.parity))
}
