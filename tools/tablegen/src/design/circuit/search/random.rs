//! The same numbers on every run, so that a search can be repeated.

use mufu_numbers::mix;

#[derive(Default)]
pub(super) struct Random {
    drawn: u64,
}

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.drawn += 1;
        (mix(self.drawn) % count as u64) as usize
    }

    /// A number in (0, 1].
    pub fn share(&mut self) -> f64 {
        (self.below(1 << 24) + 1) as f64 / f64::from(1 << 24)
    }
}
