//! What some blocks have printed and noted.

use std::collections::BTreeMap;

use super::hazards::Hazards;
use crate::execute::shape::BlockPosition;

/// It is in the order of the blocks.
#[derive(Default)]
pub(crate) struct Findings {
    pub printed: String,
    /// Each thing that the card leaves open, with the line at which it was first met.
    pub notes: BTreeMap<&'static str, u32>,
    pub hazards: Hazards,
    /// The block and the lane that last wrote the watched address.
    pub writer: Option<(BlockPosition, usize)>,
}

impl Findings {
    pub fn note(&mut self, text: &'static str, line: u32) {
        self.notes.entry(text).or_insert(line);
    }

    pub fn append(&mut self, mut later: Self) {
        self.printed += &later.printed;
        later.notes.append(&mut self.notes);
        self.notes = later.notes;
        later.hazards.found.into_iter().for_each(|found| self.hazards.add(found));
        self.writer = later.writer.or(self.writer);
    }
}
