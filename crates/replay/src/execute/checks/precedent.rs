//! The accesses to shared memory of an earlier block, for as long as they were plainly harmless.
//!
//! Most blocks make the very same accesses, between the same barriers. While a block does, it is only
//! compared with its precedent. If it departs from that, the checks catch up on what they have not seen.

use std::sync::Arc;

use super::order::Time;
use crate::execute::memory::layout::{Layout, Placed};

/// A block's later steps are always looked at.
const MOST_EVENTS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Precedent {
    events: Vec<Event>,
    state: State,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// The block has repeated so many events, which the checks have not seen.
    Following(usize),
    /// All that it has done is among the events, and the checks have seen it.
    Leading,
    #[default]
    Apart,
}

pub(super) enum Event {
    Access {
        site: u32,
        layout: Arc<Layout>,
        address: u64,
        time: Time,
    },
    /// All threads pass it together.
    Barrier,
}

impl Precedent {
    pub fn start_block(&mut self) {
        self.state = State::Following(0);
    }

    /// Tells whether an access is the next event, and then takes it in.
    #[inline(always)]
    pub fn is_repeated_by(&mut self, own_site: u32, access: &Placed, now: Time) -> bool {
        if let State::Following(count) = &mut self.state
            && let Some(Event::Access { site, layout, address, time }) = self.events.get_mut(*count)
            && (*site, *address) == (own_site, access.address)
            && Arc::ptr_eq(layout, access.layout)
        {
            (*time, *count) = (now, *count + 1);
            return true;
        }
        false
    }

    /// The same for a barrier.
    #[inline(always)]
    pub fn is_repeated_by_a_barrier(&mut self) -> bool {
        if let State::Following(count) = &mut self.state
            && let Some(Event::Barrier) = self.events.get(*count)
        {
            *count += 1;
            return true;
        }
        false
    }

    /// The block does something else. It gives the events that the checks have yet to see.
    #[inline(always)]
    pub fn depart(&mut self) -> &[Event] {
        let State::Following(count) = self.state else { return &[] };
        self.events.truncate(count);
        self.state = State::Leading;
        &self.events
    }

    /// The checks have seen an event, and found it plainly harmless.
    #[inline(always)]
    pub fn add(&mut self, event: impl FnOnce() -> Event) {
        if self.state == State::Leading && self.events.len() < MOST_EVENTS {
            self.events.push(event());
        } else {
            self.end();
        }
    }

    /// They have seen something that is no such event. The block must have [departed](Self::depart).
    #[inline(always)]
    pub fn end(&mut self) {
        self.state = State::Apart;
    }
}
