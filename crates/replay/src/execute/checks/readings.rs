//! What asynchronous products and copies are reading from shared memory.
//!
//! The machine reads at once. For the checks, the read lasts from its instruction until its thread has waited.

use std::ops::Range;

use super::bytes::{ByteSet, hull_in_block, in_block};
use super::checker::Checker;
use super::order::Clock;
use super::races::Excuse;
use crate::execute::memory::part::Part;
use crate::execute::memory::region::Region;
use crate::execute::output::hazards::{Deed, Found, HazardKind};
use crate::execute::tensor::descriptor::Cores;
use crate::execute::tile::mask::Mask;
use crate::form::address::{RANK_SHIFT, SHARED};
use crate::form::cooperation::WARP;
use crate::form::product::WARPGROUP;
use crate::form::synchronization::Queue;

/// With more on their way than this, they all count as ended.
const MOST_READINGS: usize = 1 << 12;
/// The lists of cores whose runs are remembered, for each warp and side.
const MOST_KNOWN: usize = 32;

/// One block's.
#[derive(Default)]
pub(super) struct Readings {
    started: Vec<Reading>,
    /// The products of one group mostly read whole tiles between them, in short pieces. So those are only
    /// gathered at first, by their lanes and their sides, each with the site of the first.
    gathered: Vec<Gathered>,
    joined: ByteSet,
}

#[derive(Default)]
struct Gathered {
    site: u32,
    cores: Vec<Cores>,
    /// The runs of bytes that earlier such lists have made, since a loop comes round to them again.
    known: Vec<(Vec<Cores>, Vec<Range<usize>>)>,
}

impl Gathered {
    /// Empties it, and gives the longest runs of its bytes. `joined` is empty before and after.
    fn take_runs(&mut self, joined: &mut ByteSet) -> &[Range<usize>] {
        let index =
            self.known.iter().position(|(cores, _)| *cores == self.cores).unwrap_or_else(|| {
                let hull = self
                    .cores
                    .iter()
                    .map(Cores::hull)
                    .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
                let (hull, mut runs) = (hull.unwrap_or_default(), Vec::new());
                joined.reserve(hull.end);
                let units = self.cores.iter().flat_map(Cores::each).flat_map(|(_, units)| units);
                units.for_each(|unit| joined.set_unit(unit as usize, true));
                joined.drain(hull, |run| runs.push(run));
                self.known.truncate(MOST_KNOWN - 1);
                self.known.push((self.cores.clone(), runs));
                self.known.len() - 1
            });
        self.cores.clear();
        &self.known[index].1
    }
}

struct Reading {
    bytes: Range<usize>,
    site: u32,
    lane: usize,
    queue: Queue,
    /// The groups that the thread had committed before.
    group: u64,
}

impl Readings {
    pub fn clear(&mut self) {
        self.started.clear();
        self.gathered.iter_mut().for_each(|each| each.cores.clear());
    }

    /// Adds to what a warp reads of A, which is side 0, or of B.
    pub fn gather(&mut self, (warp, side): (usize, usize), site: u32, cores: Cores) {
        self.gathered.resize_with(self.gathered.len().max(2 * warp + 2), Gathered::default);
        let own = &mut self.gathered[2 * warp + side];
        own.site = if own.cores.is_empty() { site } else { own.site };
        own.cores.push(cores);
    }
}

impl Checker<'_> {
    /// Some bytes of the block's own shared memory.
    pub(super) fn shared_part(&self, lane: usize, bytes: Range<usize>) -> Part<'static> {
        let address = SHARED + ((self.position.rank as u64) << RANK_SHIFT) + bytes.start as u64;
        Part::of_lane(Region::Shared(self.position.rank), lane, address, bytes.len())
    }

    pub(super) fn start_reading(&mut self, part: &Part, site: u32, queue: Queue) {
        self.find_races(part, site, &mut |_| Excuse::None);
        let (rank, start) = (self.position.rank, in_block(part.address));
        let unfenced = &self.cluster.written[rank].unfenced;
        if unfenced.meets(part) {
            let byte = (0..part.size).find(|byte| unfenced.has(start + byte)).unwrap_or(0);
            let (address, first) =
                (part.address + byte as u64, self.deed(self.number_of(rank), part.lane, site));
            self.hazards.add(Found {
                kind: HazardKind::UnfencedWrite,
                address,
                first,
                second: None,
            });
        }
        let (group, started) =
            (self.block.commits.of(queue, part.lane), &mut self.cluster.readings[rank].started);
        if started.len() == MOST_READINGS {
            started.clear();
        }
        started.push(Reading {
            bytes: start..start + part.size,
            site,
            lane: part.lane,
            queue,
            group,
        });
    }

    /// Starts the readings of all the products that have been gathered.
    pub(super) fn start_gathered(&mut self) {
        let Readings { gathered, joined, .. } = &mut self.cluster.readings[self.position.rank];
        let mut runs = Vec::new();
        for (index, own) in
            gathered.iter_mut().enumerate().filter(|(_, each)| !each.cores.is_empty())
        {
            let (lane, site) = (index / 2 * WARP, own.site);
            runs.extend(own.take_runs(joined).iter().map(|bytes| (lane, site, bytes.clone())));
        }
        for (lane, site, bytes) in runs {
            self.start_reading(&self.shared_part(lane, bytes), site, Queue::Products);
        }
    }

    /// Reports a write to what is being read in the block with this rank.
    #[inline(never)]
    pub(super) fn find_overwrites(&mut self, part: &Part, site: u32, rank: usize) {
        self.start_gathered();
        let hull = hull_in_block(part);
        let readings = self.cluster.readings[rank].started.iter();
        for Reading { bytes, site: read_at, lane: reader, .. } in
            readings.filter(|each| each.bytes.start < hull.end && hull.start < each.bytes.end)
        {
            let mut met = None;
            part.each_lane(|lane, address| {
                let beyond = bytes.start.saturating_sub(in_block(address));
                if beyond < part.size && in_block(address) < bytes.end {
                    met.get_or_insert((lane, address + beyond as u64));
                }
            });
            if let Some((lane, address)) = met {
                let first = self.deed(self.number_of(rank), *reader, *read_at);
                let second = Some(self.deed(self.number_of(self.position.rank), lane, site));
                self.hazards.add(Found {
                    kind: HazardKind::EarlyOverwrite,
                    address,
                    first,
                    second,
                });
            }
        }
    }

    /// Lanes wait for all their groups in a queue but the `latest` few, or else for all their work in it.
    pub(super) fn end_readings(&mut self, queue: Queue, lanes: &Mask, latest: Option<u64>) {
        let commits = &self.block.commits;
        let is_due = |each: &mut Reading| {
            each.queue == queue
                && lanes.contains(each.lane)
                && latest.is_none_or(|latest| each.group + latest < commits.of(queue, each.lane))
        };
        let ended = Vec::from_iter(
            self.cluster.readings[self.position.rank].started.extract_if(.., is_due),
        );
        for Reading { bytes, site, lane, .. } in &ended {
            self.remember(&self.shared_part(*lane, bytes.clone()), *site);
        }
        if queue != Queue::Products || ended.is_empty() {
            return;
        }
        // A product ends for its whole warpgroup at once, so any one thread can then hand its memory on.
        let now = self.tick();
        for (warp, present) in lanes.warps() {
            let mut past = Clock::default();
            past.warps[warp * WARP / WARPGROUP * (WARPGROUP / WARP)..][..WARPGROUP / WARP]
                .fill(now);
            self.block.order.learn(&Mask::of_warp(warp, present), &past);
        }
    }

    /// Lanes use what a product gives, where no wait can have come between.
    pub fn use_product(&mut self, lanes: &Mask, site: Option<u32>, line: u32) {
        self.start_gathered();
        let block = self.number_of(self.position.rank);
        let mut readings = self.cluster.readings[self.position.rank].started.iter();
        if let Some(site) = site
            && let Some(&Reading { lane, .. }) =
                readings.find(|each| each.queue == Queue::Products && lanes.contains(each.lane))
        {
            let first = self.deed(block, lane, site);
            let second = Some(Deed { block, lane, line, site: None });
            self.hazards.add(Found {
                kind: HazardKind::UnawaitedProduct,
                address: 0,
                first,
                second,
            });
        }
        self.end_readings(Queue::Products, lanes, None);
    }
}
