//! The bits of a call's values that come from a read which may be a mistake. Mostly there are none.

use super::mask::Mask;

/// Why a read may be a mistake. It is one only if its value reaches a result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Doubt {
    #[default]
    Unwritten,
    /// It is unwritten too, but may be a structure's padding, for as long as it is only moved.
    Padding,
    Overrun,
    /// Each of these has the site of the other access, its block's rank in the cluster, and its lane.
    Unawaited(u32, u8, u16),
    Racing(u32, u8, u16),
}

/// One lane's read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Suspect {
    pub doubt: Doubt,
    pub site: u32,
    pub lane: u16,
    /// A generic one. In local memory it counts from the frame's start.
    pub address: u64,
}

/// Some bits of one lane's value, and the read that they come from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stain {
    pub bits: u64,
    pub suspect: Suspect,
}

impl Stain {
    /// What an operation makes of it, if that does more than move bits.
    pub fn computed(self, bits: u64) -> Self {
        let doubt = if let Doubt::Padding = self.suspect.doubt {
            Doubt::Unwritten
        } else {
            self.suspect.doubt
        };
        Self { bits, suspect: Suspect { doubt, ..self.suspect } }
    }
}

/// It is kept for each lane apart, so lanes that wait need not save theirs.
#[derive(Default)]
pub(crate) struct Taint(Vec<Column>);

/// With the number of a basic block, it is the key of the lanes that are *astray* until there: a stained
/// value has decided their way.
const ASTRAY: u32 = 1 << 31;

struct Column {
    /// It tells one slot from the others.
    key: u32,
    lanes: Mask,
    /// By lane.
    stains: Vec<Stain>,
}

impl Taint {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn forget(&mut self) {
        self.0.clear();
    }

    fn column(&self, key: u32) -> Option<&Column> {
        self.0.iter().find(|column| column.key == key)
    }

    /// Whether a slot is stained in any lane.
    pub fn has(&self, key: u32) -> bool {
        self.column(key).is_some()
    }

    /// Those of some lanes in which a slot is stained.
    pub fn lanes(&self, key: u32, among: &Mask) -> Mask {
        self.column(key).map_or(Mask::NONE, |column| column.lanes.intersection(among))
    }

    pub fn get(&self, key: u32, lane: usize) -> Option<Stain> {
        self.column(key)
            .filter(|column| column.lanes.contains(lane))
            .map(|column| column.stains[lane])
    }

    /// Adds to what a lane's value has.
    pub fn add(&mut self, key: u32, lane: usize, stain: Stain) {
        if stain.bits == 0 {
            return;
        }
        let index = self.0.iter().position(|column| column.key == key).unwrap_or_else(|| {
            self.0.push(Column { key, lanes: Mask::NONE, stains: Vec::new() });
            self.0.len() - 1
        });
        let Column { lanes, stains, .. } = &mut self.0[index];
        stains.resize(stains.len().max(lane + 1), Stain::default());
        stains[lane] = if lanes.contains(lane) {
            Stain { bits: stains[lane].bits | stain.bits, ..stains[lane] }
        } else {
            stain
        };
        lanes.insert(lane);
    }

    pub fn clean(&mut self, key: u32, lanes: &Mask) {
        self.0.retain_mut(|column| {
            if column.key == key {
                column.lanes = column.lanes.without(lanes);
            }
            !column.lanes.is_empty()
        });
    }

    /// The stained ones of some lanes, with their stains.
    pub fn stains(&self, key: u32, among: &Mask) -> Vec<(usize, Stain)> {
        let Some(column) = self.column(key) else { return Vec::new() };
        column.lanes.intersection(among).lanes().map(|lane| (lane, column.stains[lane])).collect()
    }

    pub fn is_astray(&self, lane: usize) -> bool {
        self.0.iter().any(|column| column.key >= ASTRAY && column.lanes.contains(lane))
    }

    /// Some lanes take a branch on a slot's value, whose sides meet at `join`.
    pub fn branch(&mut self, condition: u32, lanes: &Mask, join: usize) {
        for (lane, stain) in self.stains(condition, lanes) {
            self.add(ASTRAY | join as u32, lane, stain);
        }
    }

    /// Some lanes come to a basic block. If they were astray until there, that stains its parameters,
    /// each of which has a key and some bits.
    pub fn join(
        &mut self,
        block: usize,
        lanes: &Mask,
        parameters: impl Iterator<Item = (u32, u64)>,
    ) {
        let stains = self.stains(ASTRAY | block as u32, lanes);
        self.clean(ASTRAY | block as u32, lanes);
        for (key, bits) in parameters {
            stains.iter().for_each(|&(lane, stain)| self.add(key, lane, stain.computed(bits)));
        }
    }

    /// Gives some lanes of a slot these stains, and no others.
    pub fn replace(&mut self, key: u32, lanes: &Mask, stains: Vec<(usize, Stain)>) {
        self.clean(key, lanes);
        stains.into_iter().for_each(|(lane, stain)| self.add(key, lane, stain));
    }
}
