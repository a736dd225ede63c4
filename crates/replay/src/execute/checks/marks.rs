//! A set of elements of global memory.

use std::ops::Range;

use super::bytes::each_word;
use super::page::PageMap;
use crate::execute::memory::part::{Part, Spread};
use crate::execute::tile::mask::Bits;

/// The elements in a page.
const PAGE: usize = 4096;

/// The pages that one table lists.
const TABLE: usize = 4096;

/// A bit for each element of a page.
type Page = [u64; PAGE / 64];

#[derive(Default)]
pub(super) struct Marks {
    /// An element has 2^`grain` bytes. An access to a part of one marks it all.
    grain: u32,
    /// For each page, its index in `pages` counted from 1, or 0 if it has no marks.
    tables: Vec<Box<[u32; TABLE]>>,
    /// The index of each table by its number, and the latest pair of those.
    directory: PageMap<usize>,
    latest: Option<(u64, usize)>,
    pages: Vec<Page>,
    numbers: Vec<u64>,
}

impl Marks {
    pub fn new(element: u8) -> Self {
        Self { grain: element.clamp(1, 8).ilog2(), ..Self::default() }
    }

    /// The host's bytes that it takes.
    pub fn size(&self) -> usize {
        self.tables.len() * size_of::<[u32; TABLE]>() + size_of_val(&self.pages[..])
    }

    pub fn has(&mut self, address: u64) -> bool {
        let element = address >> self.grain;
        self.page(element / PAGE as u64)[element as usize % PAGE / 64] >> (element % 64) & 1 == 1
    }

    /// Adds what a part reaches, and tells whether that is all new, and no two of its lanes meet.
    pub fn add(&mut self, part: &Part) -> bool {
        let (grain, mut is_new) = (self.grain, true);
        if part.size <= 1 << grain
            && let Spread::Listed { lanes, distances, .. } = part.spread
        {
            for lane in Bits(lanes) {
                let element = part.address.wrapping_add_signed(distances[lane].into()) >> grain;
                let (word, bit) = (
                    &mut self.page(element / PAGE as u64)[element as usize % PAGE / 64],
                    1 << (element % 64),
                );
                is_new &= *word & bit == 0;
                *word |= bit;
            }
        } else {
            part.each_range(
                #[inline(always)]
                |bytes| {
                    is_new &= self.add_range(bytes.start >> grain..((bytes.end - 1) >> grain) + 1)
                },
            );
        }
        is_new
    }

    #[inline(always)]
    fn add_range(&mut self, Range { mut start, end }: Range<u64>) -> bool {
        let mut common = 0;
        while start < end {
            let (words, offset) = (self.page(start / PAGE as u64), start as usize % PAGE);
            let length = ((end - start) as usize).min(PAGE - offset);
            each_word(offset..offset + length, |word, bits| {
                common |= words[word] & bits;
                words[word] |= bits;
            });
            start += length as u64;
        }
        common == 0
    }

    pub fn meets(&mut self, other: &Self) -> bool {
        other.numbers.iter().zip(&other.pages).any(|(number, its)| {
            self.page(*number).iter().zip(its).fold(0, |common, (own, its)| common | own & its) != 0
        })
    }

    pub fn add_all(&mut self, other: &Self) {
        for (number, its) in other.numbers.iter().zip(&other.pages) {
            self.page(*number).iter_mut().zip(its).for_each(|(own, its)| *own |= its);
        }
    }

    #[inline(always)]
    fn page(&mut self, number: u64) -> &mut Page {
        let table = match self.latest {
            Some((known, table)) if known == number / TABLE as u64 => table,
            _ => self.table(number / TABLE as u64),
        };
        let mut index = self.tables[table][number as usize % TABLE] as usize;
        if index == 0 {
            index = self.start_page(table, number);
        }
        &mut self.pages[index - 1]
    }

    #[inline(never)]
    fn table(&mut self, number: u64) -> usize {
        let index = *self.directory.entry(number).or_insert_with(|| {
            self.tables.push(Box::new([0; TABLE]));
            self.tables.len() - 1
        });
        self.latest = Some((number, index));
        index
    }

    #[inline(never)]
    fn start_page(&mut self, table: usize, number: u64) -> usize {
        self.pages.push([0; _]);
        self.numbers.push(number);
        self.tables[table][number as usize % TABLE] = self.pages.len() as u32;
        self.pages.len()
    }
}
