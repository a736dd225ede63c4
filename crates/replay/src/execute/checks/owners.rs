//! Which thread has reached each byte of a block's shared memory.

use std::cell::Cell;

use super::bytes::{hull_in_block, in_block};
use crate::execute::memory::part::Part;

const NOBODY: u16 = 0;
const SEVERAL: u16 = u16::MAX;

/// For each byte one of those, or else a lane counted from 1.
#[derive(Default)]
pub(super) struct Owners(Vec<u16>);

impl Owners {
    pub fn clear(&mut self, bytes: std::ops::Range<usize>) {
        let end = bytes.end.min(self.0.len());
        self.0[bytes.start.min(end)..end].fill(NOBODY);
    }

    pub fn add(&mut self, part: &Part) {
        self.each_word(
            part,
            |owners, own| match *owners == [NOBODY; 4] || *owners == own {
                true => *owners = own,
                false => merge(owners, own[0]),
            },
            merge,
        );
    }

    /// Whether no other thread has reached the bytes of any of a part's lanes.
    pub fn are_free_for(&mut self, part: &Part) -> bool {
        let is_free = Cell::new(true);
        let test = |owners: &mut [u16], own: u16| {
            is_free
                .set(is_free.get() && owners.iter().all(|&owner| owner == NOBODY || owner == own))
        };
        self.each_word(
            part,
            |owners, own| {
                if *owners != [NOBODY; 4] && *owners != own {
                    test(owners, own[0]);
                }
            },
            test,
        );
        is_free.get()
    }

    /// Visits the owners of each lane's bytes, with the lane's own number: as a word if that is the part's size.
    #[inline(always)]
    fn each_word(
        &mut self,
        part: &Part,
        in_word: impl Fn(&mut [u16; 4], [u16; 4]),
        in_bytes: impl Fn(&mut [u16], u16),
    ) {
        self.0.resize(self.0.len().max(hull_in_block(part).end), NOBODY);
        if part.size == 4 {
            let words = self.0.as_chunks_mut().0;
            part.each_lane(
                #[inline(always)]
                |lane, address| in_word(&mut words[in_block(address) / 4], [lane as u16 + 1; 4]),
            );
        } else {
            part.each_lane(|lane, address| {
                in_bytes(&mut self.0[in_block(address)..][..part.size], lane as u16 + 1)
            });
        }
    }
}

fn merge(owners: &mut [u16], own: u16) {
    for owner in owners {
        *owner = if *owner == NOBODY || *owner == own { own } else { SEVERAL };
    }
}
