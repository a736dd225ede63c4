//! The accesses to global memory that lie beyond all earlier ones, or in step with the latest.
//!
//! Most kernels sweep each array once, and each thread keeps to its own elements. Their shapes prove that,
//! so they are only listed. The list goes to the shadow if an access falls behind the frontier.

use super::interval::Hull;
use super::page::Stamp;
use super::races::unopposed;
use super::shadow::{Encounter, Shadow};
use crate::execute::memory::part::{Part, Spread};
use crate::execute::memory::region::Region;
use crate::form::site::Role;

/// A new part is compared with so many of the latest.
const WINDOW: usize = 16;

/// All that is remembered of global memory.
#[derive(Default)]
pub(crate) struct Frontier {
    /// For each contested allocation, that of all its accesses, and that of those behind the window.
    hulls: Vec<(Hull, Hull)>,
    listed: Vec<Sweep>,
    /// So many of those are behind the window.
    passed: usize,
    shadow: Shadow,
    /// The most bytes of the shadow. The list can add a quarter.
    budget: usize,
    has_forgotten: bool,
}

/// Lanes in a row, whose bytes lie evenly and apart.
#[derive(Clone, Copy, PartialEq)]
struct Sweep {
    stamp: Stamp,
    address: u64,
    allocation: u32,
    size: u32,
    stride: u32,
    lane: u16,
    count: u16,
}

impl Sweep {
    #[inline(always)]
    fn part(&self) -> Part<'static> {
        let spread = Spread::Even { count: self.count.into(), stride: self.stride as usize };
        let (lane, size) = (self.lane.into(), self.size as usize);
        Part { region: Region::Global(0), lane, address: self.address, size, spread }
    }

    /// Where lane 0 would be.
    #[inline(always)]
    fn origin(&self) -> i64 {
        self.address as i64 - i64::from(self.lane) * i64::from(self.stride)
    }

    #[inline(always)]
    fn is_continued_by(&self, next: &Self) -> bool {
        next.lane == self.lane + self.count
            && (next.stamp, next.size, next.stride, next.origin())
                == (self.stamp, self.size, self.stride, self.origin())
    }

    /// Whether their shapes show that no two threads meet. Not even readers may, since which of those the
    /// shadow keeps would then depend on when the list went there, and so on the host's threads.
    fn is_apart_from(&self, new: &Self) -> bool {
        let (gap, stride) = (new.origin() - self.origin(), i64::from(self.stride));
        let (size, new_size) = (i64::from(self.size), i64::from(new.size));
        let interleaves = || (size..=stride - new_size).contains(&gap.rem_euclid(stride));
        let keeps_to_its_lanes = self.stamp.block == new.stamp.block
            && (size - stride..=stride - new_size).contains(&gap);
        !Hull::from(self.part().hull()).meets(&new.part().hull())
            || self.stride == new.stride && (keeps_to_its_lanes || interleaves())
    }
}

impl Frontier {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    /// Whether its shadow has gone over that, and started afresh.
    pub fn has_forgotten(&self) -> bool {
        self.has_forgotten
    }

    /// Lists a part if its shape shows that it races with nothing, and tells whether it did. If not, the
    /// caller must put it in the [shadow](Self::shadow).
    #[inline(always)]
    pub(super) fn admit(&mut self, allocation: usize, part: &Part, stamp: &Stamp) -> bool {
        let (range, (all, _)) = (part.hull(), self.hulls(allocation));
        let is_beyond = !all.meets(&range);
        all.add(range.into());
        let Spread::Even { count, stride } = part.spread else { return false };
        let new = Sweep {
            stamp: *stamp,
            address: part.address,
            allocation: allocation as u32,
            size: part.size as u32,
            stride: stride as u32,
            lane: part.lane as u16,
            count: count as u16,
        };
        if stride < part.size
            || self.list_bytes() >= self.budget / 8
            || !(is_beyond || self.is_in_step(&new))
        {
            return false;
        }
        match self.listed[self.passed..].last_mut() {
            Some(last) if last.is_continued_by(&new) => last.count += new.count,
            _ => self.listed.push(new),
        }
        if !is_beyond {
            self.drop_overwritten_read();
        }
        true
    }

    #[inline(never)]
    fn is_in_step(&mut self, new: &Sweep) -> bool {
        let start = self.listed.len().saturating_sub(WINDOW).max(self.passed);
        for old in &self.listed[std::mem::replace(&mut self.passed, start)..start] {
            self.hulls[old.allocation as usize].1.add(old.part().hull().into());
        }
        !self.hulls[new.allocation as usize].1.meets(&new.part().hull())
            && self.listed[start..].iter().all(|old| old.is_apart_from(new))
    }

    /// Whatever races with a thread's read races with its later write too.
    fn drop_overwritten_read(&mut self) {
        let [earlier @ .., write] = &self.listed[self.passed..] else { return };
        let is_overwritten = |old: &Sweep| {
            (old.stamp.role, write.stamp.role, old.stamp.block)
                == (Role::Read, Role::Write, write.stamp.block)
                && Sweep { stamp: write.stamp, ..*old } == *write
        };
        if let Some(index) = earlier.iter().rposition(is_overwritten) {
            self.listed.remove(self.passed + index);
        }
    }

    #[inline(always)]
    fn hulls(&mut self, allocation: usize) -> &mut (Hull, Hull) {
        if allocation >= self.hulls.len() {
            self.hulls.resize(allocation + 1, Default::default());
        }
        &mut self.hulls[allocation]
    }

    #[inline(always)]
    fn list_bytes(&self) -> usize {
        size_of_val(&self.listed[..])
    }

    fn pass_all(&mut self) {
        self.hulls.iter_mut().for_each(|(all, behind)| *behind = *all);
        self.passed = self.listed.len();
    }

    /// With all that was listed.
    pub(super) fn shadow(&mut self) -> &mut Shadow {
        for sweep in self.listed.drain(..) {
            let judge = &mut |met: Encounter| unopposed(&met, &sweep.stamp);
            sweep.part().each_run(|run| self.shadow.add(run, &sweep.stamp, false, judge));
        }
        self.pass_all();
        self.has_forgotten |= self.shadow.limit(self.budget);
        &mut self.shadow
    }

    /// Whether the accesses of some later blocks meet those here, other than as reads meet reads.
    pub fn is_met_by(&mut self, later: &mut Self) -> bool {
        let may_meet =
            self.hulls.iter().zip(&later.hulls).any(|(own, new)| own.0.meets(&new.0.range()));
        may_meet && self.shadow().is_met_by(later.shadow())
    }

    /// Takes in the accesses of some later blocks, which [do not meet](Self::is_met_by) those here.
    pub fn append(&mut self, later: Self) {
        if self.list_bytes() + later.list_bytes() >= self.budget / 8 {
            self.shadow();
        }
        self.has_forgotten |= self.shadow.limit(self.budget);
        self.shadow.append(later.shadow);
        self.listed.extend(later.listed);
        for (allocation, (all, _)) in later.hulls.into_iter().enumerate() {
            self.hulls(allocation).0.add(all);
        }
        self.pass_all();
    }
}
