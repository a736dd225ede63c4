//! The accesses that later ones may race with, by their addresses.

use super::order::COPY_ENGINE;
use super::page::{Cells, DEPTH, PAGE, Page, PageMap, Piece, Stamp};
use crate::execute::memory::part::Run;
use crate::form::site::Role;

/// An entry of a cell is a stamp's number, from 1, above a lane, which may be the copy engine's.
const LANE_BITS: u32 = (2 * COPY_ENGINE).ilog2();
const MOST_STAMPS: usize = (1 << (32 - LANE_BITS)) - (1 << 12);
/// What a page costs besides its pieces or its cells.
const PAGE_OVERHEAD: usize = 96;

/// What becomes of an earlier access to a cell, and of the new one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    /// Whatever races with the earlier races with the new too.
    Replace,
    /// The other way about.
    Ignore,
    KeepBoth,
    /// They store the same value, so the new one is an agreed write. An earlier plain write goes.
    Agree,
}

/// An earlier access, and the new one's lane and address.
pub(super) struct Encounter<'a> {
    pub earlier: &'a Stamp,
    pub earlier_lane: usize,
    pub lane: usize,
    pub address: u64,
}

#[derive(Default)]
pub(crate) struct Shadow {
    /// By their addresses over the size of a page.
    pages: PageMap<Page>,
    stamps: Stamps,
    page_bytes: usize,
}

#[derive(Default)]
struct Stamps {
    all: Vec<Stamp>,
    /// The number of a late one, for some bits of its site.
    recent: [u32; 32],
}

impl Stamps {
    /// The entry for its first lane.
    #[inline(always)]
    fn entry(&mut self, stamp: &Stamp) -> u32 {
        let recent = &mut self.recent
            [(2 * stamp.site as usize + usize::from(stamp.role == Role::AgreedWrite)) % 32];
        if self.all.get((*recent as usize).wrapping_sub(1)) != Some(stamp) {
            self.all.push(*stamp);
            *recent = self.all.len() as u32;
        }
        *recent << LANE_BITS
    }

    #[inline(always)]
    fn of(&self, entry: u32) -> (&Stamp, usize) {
        (&self.all[(entry >> LANE_BITS) as usize - 1], entry as usize % (1 << LANE_BITS))
    }
}

impl Shadow {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    pub fn clear(&mut self) {
        self.pages.clear();
        self.stamps.all.clear();
        self.page_bytes = 0;
    }

    /// Starts afresh, if it takes more than so many of the host's bytes, and tells whether it did.
    #[inline(always)]
    pub fn limit(&mut self, bytes: usize) -> bool {
        let size = self.page_bytes
            + self.pages.len() * PAGE_OVERHEAD
            + self.stamps.all.capacity() * size_of::<Stamp>();
        if size > bytes {
            *self = Self::default();
        }
        size > bytes
    }

    /// Adds the accesses of a run. `judge` is asked about each earlier one that they may race with.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        run: Run,
        stamp: &Stamp,
        keeps_one_reader: bool,
        judge: &mut impl FnMut(Encounter) -> Verdict,
    ) {
        // Only a bulk copy has a size that is no power of two, and its run has one lane.
        let shift = run.size.next_power_of_two().ilog2() as u8;
        let (mut address, end) = (run.address, run.address + (run.count * run.size) as u64);
        while address < end {
            let (page, start) = (address / PAGE as u64, address as usize % PAGE);
            let length = ((end - address) as usize).min(PAGE - start);
            let lane = (run.lane + (address - run.address) as usize / run.size) as u16;
            let piece = Piece {
                stamp: *stamp,
                start: start as u16,
                end: (start + length) as u16,
                lane,
                shift,
            };
            self.add_piece(page, &piece, keeps_one_reader, judge);
            address += length as u64;
        }
    }

    fn add_piece(
        &mut self,
        number: u64,
        piece: &Piece,
        keeps_one_reader: bool,
        judge: &mut impl FnMut(Encounter) -> Verdict,
    ) {
        if self.stamps.all.len() > MOST_STAMPS {
            self.clear();
        }
        let page = self.pages.entry(number).or_insert(Page::Pieces(Vec::new()));
        let before = page.size();
        if !page.take_plainly(piece, keeps_one_reader) {
            let cells = into_cells(page, piece.grain(), &mut self.stamps);
            add_to_cells(cells, (number, piece), &mut self.stamps, judge);
            if piece.bytes().len() == PAGE && cells.grain < piece.grain().min(PAGE.ilog2() as u8) {
                cells.coarsen();
            }
        }
        self.page_bytes += page.size();
        self.page_bytes -= before;
    }

    /// Whether the accesses of some later blocks meet those here, other than as reads meet reads.
    pub fn is_met_by(&self, later: &Self) -> bool {
        let mut common =
            later.pages.iter().filter_map(|(number, page)| Some((self.pages.get(number)?, page)));
        common.any(|(own, page)| {
            let conflicts =
                |new: &Piece, stamp: &Stamp| [stamp.role, new.stamp.role] != [Role::Read; 2];
            later.pieces(page).iter().any(|new| match own {
                Page::Pieces(pieces) => {
                    let from = &pieces[pieces.partition_point(|piece| piece.end <= new.start)..];
                    from.iter()
                        .take_while(|old| old.start < new.end)
                        .any(|old| conflicts(new, &old.stamp))
                }
                Page::Cells(cells) => cells
                    .of(new.bytes())
                    .flat_map(|cell| cells.get(cell))
                    .any(|entry| conflicts(new, self.stamps.of(entry).0)),
            })
        })
    }

    /// Takes in the accesses of some later blocks, which [do not meet](Self::is_met_by) those here.
    pub fn append(&mut self, mut later: Self) {
        for (number, page) in std::mem::take(&mut later.pages) {
            if matches!(page, Page::Pieces(_)) && !self.pages.contains_key(&number) {
                self.page_bytes += page.size();
                self.pages.insert(number, page);
                continue;
            }
            for piece in later.pieces(&page) {
                let is_own = |earlier: &Stamp| earlier.block == piece.stamp.block;
                let judge = &mut |met: Encounter| {
                    if is_own(met.earlier) { Verdict::KeepBoth } else { Verdict::Ignore }
                };
                self.add_piece(number, &piece, false, judge);
            }
        }
    }

    /// All the accesses on one of its pages.
    fn pieces(&self, page: &Page) -> Vec<Piece> {
        let Cells { grain, planes } = match page {
            Page::Pieces(pieces) => return pieces.clone(),
            Page::Cells(cells) => cells,
        };
        let entries =
            planes.iter().flat_map(|plane| (0..).zip(plane).filter(|&(_, &entry)| entry != 0));
        let piece = |(cell, &entry): (u16, &u32)| {
            let (&stamp, lane) = self.stamps.of(entry);
            Piece {
                stamp,
                start: cell << grain,
                end: (cell + 1) << grain,
                lane: lane as u16,
                shift: *grain,
            }
        };
        entries.map(piece).collect()
    }
}

/// A page's cells, of this grain or a finer one.
#[inline(always)]
fn into_cells<'a>(page: &'a mut Page, grain: u8, stamps: &mut Stamps) -> &'a mut Cells {
    if let Page::Pieces(pieces) = page {
        let mut cells = Cells::new(pieces.iter().map(Piece::grain).fold(grain, u8::min));
        for piece in pieces {
            let entry = stamps.entry(&piece.stamp);
            for cell in cells.of(piece.bytes()) {
                cells.planes[0][cell] = entry | piece.lane_at(cell << cells.grain) as u32;
            }
        }
        *page = Page::Cells(cells);
    }
    let Page::Cells(cells) = page else { unreachable!("it has just been given cells") };
    cells.refine(grain);
    cells
}

#[inline(always)]
fn add_to_cells(
    cells: &mut Cells,
    (page, piece): (u64, &Piece),
    stamps: &mut Stamps,
    judge: &mut impl FnMut(Encounter) -> Verdict,
) {
    let (own, is_kept) = (stamps.entry(&piece.stamp), piece.stamp.role != Role::Probe);
    for cell in cells.of(piece.bytes()) {
        let (byte, mut kept, mut count) = (cell << cells.grain, [0; DEPTH], 0);
        let (lane, address) = (piece.lane_at(byte), page * PAGE as u64 + byte as u64);
        let (mut is_new, mut is_agreed) = (is_kept, false);
        for entry in cells.get(cell) {
            let (earlier, earlier_lane) = stamps.of(entry);
            let verdict = judge(Encounter { earlier, earlier_lane, lane, address });
            is_new &= verdict != Verdict::Ignore;
            is_agreed |= verdict == Verdict::Agree;
            if !(verdict == Verdict::Replace
                || verdict == Verdict::Agree && earlier.role == Role::Write)
            {
                (kept[count], count) = (entry, count + 1);
            }
        }
        if is_new {
            let entry = if is_agreed {
                stamps.entry(&Stamp { role: Role::AgreedWrite, ..piece.stamp })
            } else {
                own
            };
            // The earliest stay, and the latest takes the last place.
            count = DEPTH.min(count + 1);
            kept[count - 1] = entry | lane as u32;
        }
        cells.set(cell, &kept[..count]);
    }
}
