//! The 512 blocks into which a sweep's inputs are divided.

use std::{fmt, ops::Range, str::FromStr};

use serde::{Deserialize, Serialize};

/// The number of inputs in a block: one sign and exponent of an f32.
pub const BLOCK_INPUTS: u32 = 1 << 23;

/// A digest for each block of a run, for the first result and then for any other.
pub type Digests = Vec<u64>;

/// A run of blocks that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "[u32; 2]", into = "[u32; 2]")]
pub struct InputBlocks {
    start: u32,
    end: u32,
}

impl InputBlocks {
    pub const ALL: Self = Self { start: 0, end: 512 };

    pub fn range(self) -> Range<u32> {
        self.start..self.end
    }

    pub fn count(self) -> usize {
        self.range().len()
    }

    pub fn inputs(self) -> u64 {
        self.count() as u64 * u64::from(BLOCK_INPUTS)
    }

    /// The first input and the last.
    pub fn input_range(self) -> [u32; 2] {
        [self.start * BLOCK_INPUTS, self.end.wrapping_mul(BLOCK_INPUTS).wrapping_sub(1)]
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Ascending block numbers, gathered into runs.
    pub fn runs(blocks: &[u32]) -> Vec<Self> {
        let run = |run: &[u32]| Self { start: run[0], end: run[run.len() - 1] + 1 };
        blocks.chunk_by(|a, b| a + 1 == *b).map(run).collect()
    }
}

impl Default for InputBlocks {
    fn default() -> Self {
        Self::ALL
    }
}

impl TryFrom<[u32; 2]> for InputBlocks {
    type Error = String;

    fn try_from([start, end]: [u32; 2]) -> Result<Self, String> {
        match start < end && end <= Self::ALL.end {
            true => Ok(Self { start, end }),
            false => Err(format!("{start}..{end} must hold at least one of the blocks 0..512")),
        }
    }
}

impl From<InputBlocks> for [u32; 2] {
    fn from(blocks: InputBlocks) -> Self {
        [blocks.start, blocks.end]
    }
}

impl FromStr for InputBlocks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bound =
            |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
        text.split_once("..")
            .and_then(|(start, end)| Some([bound(start, 0)?, bound(end, Self::ALL.end)?]))
            .ok_or("write A..B, for the blocks from A up to but not including B")?
            .try_into()
    }
}

impl fmt::Display for InputBlocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.start, self.end)
    }
}
