//! Who has reached the bytes of one page.
//!
//! Mostly a page has a few *pieces*, each of which one run of lanes has to itself. Only a page on which
//! accesses overlap, or lie scattered, gets a *cell* for each element.

use std::collections::HashMap;
use std::hash::BuildHasherDefault;
use std::ops::Range;

use super::order::Time;
use crate::execute::hasher::WordHasher;
use crate::form::site::Role;

pub(super) const PAGE: usize = 4096;
/// With more pieces, cells are little bigger and quicker.
const MOST_PIECES: usize = 64;
/// The same for pieces that are single elements, since many more of those will come.
const MOST_SCATTERED_PIECES: usize = 8;
/// The accesses that a cell remembers: a write, and readers from two places.
pub(super) const DEPTH: usize = 3;

/// An instruction that a block has run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp {
    /// Its number among all of the launch's.
    pub block: u64,
    pub time: Time,
    pub site: u32,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub stamp: Stamp,
    pub start: u16,
    pub end: u16,
    /// That of its first byte. Each has 2^`shift` bytes.
    pub lane: u16,
    pub shift: u8,
}

impl Piece {
    pub fn bytes(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }

    pub fn lane_at(&self, byte: usize) -> usize {
        usize::from(self.lane) + ((byte - usize::from(self.start)) >> self.shift)
    }

    /// The log of the largest cells that it does not cut.
    pub fn grain(&self) -> u8 {
        self.shift.min((self.start | self.end).trailing_zeros() as u8)
    }
}

pub(super) enum Page {
    /// They are in order, and do not overlap.
    Pieces(Vec<Piece>),
    Cells(Cells),
}

pub(super) struct Cells {
    /// A cell has 2^`grain` bytes.
    pub grain: u8,
    /// For each cell, its accesses from the first plane on, and then zeros.
    pub planes: Vec<Vec<u32>>,
}

impl Page {
    /// Takes in a piece that plainly races with nothing here, and tells whether it did. `keeps_one_reader`
    /// says that any block's read stands for those of all later ones.
    #[inline(always)]
    pub fn take_plainly(&mut self, new: &Piece, keeps_one_reader: bool) -> bool {
        let Self::Pieces(pieces) = self else { return false };
        let position = pieces.partition_point(|piece| piece.end <= new.start);
        let Some(old) = pieces.get_mut(position).filter(|old| old.start < new.end) else {
            let is_scattered = new.bytes().len() >> new.shift <= 1;
            let has_room =
                pieces.len() < if is_scattered { MOST_SCATTERED_PIECES } else { MOST_PIECES };
            if has_room {
                pieces.insert(position, *new);
            }
            return has_room;
        };
        let is_same_thread = (old.stamp.block, old.lane, old.shift, old.bytes())
            == (new.stamp.block, new.lane, new.shift, new.bytes());
        match (old.stamp.role, new.stamp.role) {
            (Role::Write, Role::Read) if is_same_thread => old.stamp.time == new.stamp.time,
            (before, after) if is_same_thread && (after == before || after == Role::Write) => {
                old.stamp = new.stamp;
                true
            }
            (Role::Read, Role::Read) => {
                keeps_one_reader
                    && old.stamp.block != new.stamp.block
                    && old.start <= new.start
                    && new.end <= old.end
            }
            _ => false,
        }
    }

    /// The host's bytes that it takes.
    #[inline(always)]
    pub fn size(&self) -> usize {
        match self {
            Self::Pieces(pieces) => pieces.capacity() * size_of::<Piece>(),
            Self::Cells(cells) => cells.planes.len() * (PAGE >> cells.grain) * size_of::<u32>(),
        }
    }
}

impl Cells {
    pub fn new(grain: u8) -> Self {
        Self { grain, planes: vec![vec![0; PAGE >> grain]] }
    }

    /// Divides each cell, if they are larger than this.
    pub fn refine(&mut self, grain: u8) {
        let Some(steps @ 1..) = self.grain.checked_sub(grain) else { return };
        for plane in &mut self.planes {
            *plane = (0..PAGE >> grain).map(|cell| plane[cell >> steps]).collect();
        }
        self.grain = grain;
    }

    /// Joins all of its cells, if they are alike, as after a bulk copy.
    pub fn coarsen(&mut self) {
        if self.planes.iter().all(|plane| plane.iter().all(|&entry| entry == plane[0])) {
            self.planes.iter_mut().for_each(|plane| *plane = vec![plane[0]]);
            self.grain = PAGE.ilog2() as u8;
        }
    }

    /// The cells that hold some bytes.
    #[inline(always)]
    pub fn of(&self, bytes: Range<usize>) -> Range<usize> {
        bytes.start >> self.grain..((bytes.end - 1) >> self.grain) + 1
    }

    #[inline(always)]
    pub fn get(&self, cell: usize) -> impl Iterator<Item = u32> {
        self.planes.iter().map(move |plane| plane[cell]).take_while(|&entry| entry != 0)
    }

    #[inline(always)]
    pub fn set(&mut self, cell: usize, entries: &[u32]) {
        while self.planes.len() < entries.len() {
            self.planes.push(vec![0; PAGE >> self.grain]);
        }
        for (depth, plane) in self.planes.iter_mut().enumerate() {
            plane[cell] = *entries.get(depth).unwrap_or(&0);
        }
    }
}

/// By the numbers of pages.
pub(super) type PageMap<T> = HashMap<u64, T, BuildHasherDefault<WordHasher>>;
