//! Takes in a whole access whose layout is known, if it is plainly harmless.

use super::checker::Checker;
use super::page::Stamp;
use super::precedent::Event;
use crate::execute::memory::layout::Placed;
use crate::execute::memory::region::Region;
use crate::form::site::Role;

impl Checker<'_> {
    /// It tells whether it has. If not, the access must be [watched](super::watch) part by part.
    #[inline(always)]
    pub fn admit_whole(&mut self, access: &Placed, site: u32) -> bool {
        matches!(access.region, Region::Shared(_))
            && self.cluster.precedent.is_repeated_by(site, access, self.launch.now)
            || self.admit_anew(access, site)
    }

    #[inline(never)]
    fn admit_anew(&mut self, access: &Placed, site: u32) -> bool {
        let Placed { layout, region, address, .. } = *access;
        let part = &layout.part(region, address);
        let Region::Shared(rank) = region else { return self.admit(part, site) };
        self.catch_up();
        let is_store = self.list.sites[site as usize].role.stores();
        let is_plain = match is_store {
            true => !self.list.has_readings && self.cluster.mbarriers.is_empty(),
            false => self.cluster.written[rank].bytes.covers(part),
        };
        if !(is_plain
            && self.is_within_its_array((site, 0), region, access.own_hull())
            && self.admit(part, site))
        {
            return false;
        }
        if is_store {
            self.cluster.written[rank].fill(part);
        }
        self.cluster.precedent.add(|| Event::Access {
            site,
            layout: layout.clone(),
            address,
            time: self.launch.now,
        });
        true
    }

    /// The block does something to shared memory that cannot be a precedent.
    #[inline(always)]
    pub(super) fn leave_precedent(&mut self) {
        self.catch_up();
        self.cluster.precedent.end();
    }

    /// Takes in the events that the block has repeated, if it has done so until now.
    pub(super) fn catch_up(&mut self) {
        let (block, cluster) = (self.number_of(0), &mut *self.cluster);
        let events = cluster.precedent.depart();
        let last_barrier = events.iter().rposition(|event| matches!(event, Event::Barrier));
        for (index, event) in events.iter().enumerate() {
            let &Event::Access { site, ref layout, address, time } = event else { continue };
            let (part, role) =
                (&layout.part(Region::Shared(0), address), self.list.sites[site as usize].role);
            if role.stores() {
                cluster.written[0].fill(part);
            }
            if Some(index) > last_barrier && role != Role::Poll {
                cluster.interval.keep(part, &Stamp { block, time, site, role });
            }
        }
    }
}
