//! Which products each byte of a traced block comes from.
//!
//! A result mostly goes through other threads on its way to memory, so a thread's own steps do not tell. Each
//! byte of a register or of shared memory gets the *heritage* of its operand that is closest to a product.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use mufu::Simulator;
use mufu_tensor::{Arithmetic, LINES, Strip};

use crate::execute::checks::flow::{self, Reach};
use crate::execute::plan::steps::{Act, Compute};
use crate::execute::tensor::multiply::Panel;
use crate::execute::tensor::sparse::{self, Sparsity};
use crate::execute::tile::mask::Mask;
use crate::execute::tile::registers::{Registers, Slot};
use crate::execute::vector::Work;
use crate::form::address::{self, SHARED};
use crate::form::cooperation::{WARP, WarpOp};
use crate::form::op::Op;
use crate::form::product::Product;
use crate::form::program::{Access, Effect};
use crate::meaning::evaluate;

/// One instruction's part in one result of a tensor core.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProductStep {
    /// The line of the PTX.
    pub line: u32,
    /// How it multiplies and adds.
    pub arithmetic: Arithmetic,
    /// The warp in its block, the row among that warp's 16, and the column.
    pub position: [usize; 3],
    /// The bits of A's and of B's element in each product, in the order of k.
    pub factors: Vec<[u32; 2]>,
    /// The bits of C.
    pub c: u32,
}

/// What an effect has done, beyond what its operands show.
pub(crate) enum Event {
    Product(Record),
    /// A copy has written these generic addresses of shared memory.
    Copied(Range<u64>),
    /// A copy has taken the watched byte from this one.
    WatchedFrom(u64),
}

/// A panel of a product.
pub(crate) struct Record {
    arithmetic: Arithmetic,
    line: u32,
    warp: usize,
    first_column: usize,
    words: [Vec<[u32; LINES]>; 2],
    sparsity: Option<Box<Sparsity>>,
    /// These two are by column and by row.
    sums: Vec<u32>,
    parents: Vec<Option<Heritage>>,
}

#[derive(Clone)]
struct Heritage {
    record: Arc<Record>,
    index: u16,
    /// The instructions since then that did more than move bits.
    distance: u32,
}

/// By byte.
type Heritages = [Option<Heritage>; 8];

#[derive(Default)]
pub(crate) struct Lineage {
    /// By the key of a slot, and by lane. Only the kernel's own registers are followed, not those of its calls.
    registers: HashMap<u32, Vec<Heritages>>,
    shared: BTreeMap<u64, Heritage>,
}

impl Record {
    pub fn of(product: &Product, line: u32, panel: &Panel) -> Self {
        let &Panel { warp, first_column, a, b, sparsity, sums } = panel;
        Self {
            arithmetic: product.arithmetic,
            line,
            warp,
            first_column,
            words: [a, b].map(|strip| strip.words().into()),
            sparsity: sparsity.map(Box::new),
            sums: sums.as_flattened().into(),
            parents: Vec::new(),
        }
    }

    fn step(&self, index: usize) -> ProductStep {
        let [a, b] = self.words.each_ref().map(|words| {
            let mut strip = Strip::default();
            strip.refill(words.len()).copy_from_slice(words);
            strip
        });
        let (row, column) = (index % LINES, index / LINES);
        ProductStep {
            line: self.line,
            arithmetic: self.arithmetic,
            position: [self.warp, row, self.first_column + column],
            factors: sparse::factors(
                &self.arithmetic,
                self.sparsity.as_deref(),
                (&a, row),
                (&b, column),
            ),
            c: self.sums[index],
        }
    }
}

/// A chain of records is as long as k, so it must not be dropped by recursion.
impl Drop for Record {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.parents);
        while let Some(parent) = pending.pop() {
            if let Some(mut record) = parent.and_then(|parent| Arc::into_inner(parent.record)) {
                pending.append(&mut record.parents);
            }
        }
    }
}

impl Heritage {
    /// From the earliest product to its own.
    fn steps(&self) -> Vec<ProductStep> {
        let chain = std::iter::successors(Some(self), |each| {
            each.record.parents[usize::from(each.index)].as_ref()
        });
        let mut steps = Vec::from_iter(chain.map(|each| each.record.step(each.index.into())));
        steps.reverse();
        steps
    }
}

fn closest<'h>(heritages: impl IntoIterator<Item = &'h Option<Heritage>>) -> Option<Heritage> {
    let closest = heritages.into_iter().flatten().min_by_key(|each| each.distance)?;
    Some(Heritage { distance: closest.distance + 1, ..closest.clone() })
}

impl Lineage {
    fn get(&self, slot: Slot, lane: usize) -> &Heritages {
        self.registers
            .get(&slot.key())
            .and_then(|lanes| lanes.get(lane))
            .unwrap_or(const { &[const { None }; 8] })
    }

    fn get_mut(&mut self, slot: Slot, lane: usize) -> &mut Heritages {
        let lanes = self.registers.entry(slot.key()).or_default();
        lanes.resize(lanes.len().max(lane + 1), Heritages::default());
        &mut lanes[lane]
    }

    fn has(&self, slot: Slot) -> bool {
        self.registers.contains_key(&slot.key())
    }

    pub fn clear(&mut self, slot: Slot, lanes: &Mask) {
        let Some(own) = self.registers.get_mut(&slot.key()) else { return };
        lanes.lanes().for_each(|lane| _ = own.get_mut(lane).map(std::mem::take));
        if own.iter().flatten().all(Option::is_none) {
            self.registers.remove(&slot.key());
        }
    }

    pub fn copy(&mut self, to: Slot, from: Slot, lanes: &Mask) {
        match self.has(from) {
            true => lanes
                .lanes()
                .for_each(|lane| *self.get_mut(to, lane) = self.get(from, lane).clone()),
            false => self.clear(to, lanes),
        }
    }

    pub fn compute(
        &mut self,
        simulator: Simulator,
        registers: &Registers,
        step: &Compute,
        lanes: &Mask,
    ) {
        let Work { op, operands, result, .. } = step.work;
        let (types, size) = (op.operands(), op.result().size());
        let positions =
            Vec::from_iter((0..types.len()).filter(|&position| self.has(operands[position])));
        if positions.is_empty() {
            return self.clear(result, lanes);
        }
        for lane in lanes.lanes() {
            let mut own = Heritages::default();
            for &position in &positions {
                let from = &self.get(operands[position], lane)[..types[position].size()];
                let mut offer = |bytes: Range<usize>, heritage: Option<Heritage>| {
                    let is_closer = |old: &&mut Option<Heritage>| match (&**old, &heritage) {
                        (Some(old), Some(new)) => new.distance < old.distance,
                        (old, _) => old.is_none(),
                    };
                    own[bytes]
                        .iter_mut()
                        .filter(is_closer)
                        .for_each(|byte| byte.clone_from(&heritage));
                };
                let half = |index: usize, size: usize| index * size / 2..(index + 1) * size / 2;
                match (flow::reach(op, position), op) {
                    (Reach::SameBits, _) => {
                        let values = operands.map(|slot| registers.get(slot, lane));
                        for (byte, heritage) in
                            from.iter().enumerate().filter(|(_, each)| each.is_some())
                        {
                            let mut flipped = values;
                            flipped[position] ^= 0xff << (8 * byte);
                            let changed =
                                evaluate(simulator, op, values) ^ evaluate(simulator, op, flipped);
                            (0..size)
                                .filter(|to| changed >> (8 * to) & 0xff != 0)
                                .for_each(|to| offer(to..to + 1, heritage.clone()));
                        }
                    }
                    _ if op.result().lanes() == 2 && types[position].lanes() == 2 => (0..2)
                        .for_each(|index| {
                            offer(half(index, size), closest(&from[half(index, from.len())]))
                        }),
                    // The first operand goes to the high half.
                    (_, Op::Convert { to, .. }) if to.lanes() == 2 => {
                        offer(half(1 - position, size), closest(from))
                    }
                    _ => offer(0..size, closest(from)),
                }
            }
            *self.get_mut(result, lane) = own;
        }
    }

    /// Follows an effect that has just run. If that has written the `watched` address, it gives the products behind that byte.
    pub fn act(
        &mut self,
        registers: &Registers,
        (step, lanes): (&Act, &Mask),
        events: Vec<Event>,
        watched: Option<u64>,
    ) -> Vec<ProductStep> {
        step.results.iter().for_each(|&result| self.clear(result, lanes));
        let mut written = None;
        for event in events {
            match (event, &step.effect) {
                (Event::Product(record), Effect::Product(product)) => {
                    self.multiply(product, step, record)
                }
                (Event::Copied(addresses), _) => {
                    while let Some((&address, _)) = self.shared.range(addresses.clone()).next() {
                        self.shared.remove(&address);
                    }
                }
                (Event::WatchedFrom(address), _) => written = self.shared.get(&address).cloned(),
                _ => (),
            }
        }
        match &step.effect {
            _ if self.registers.is_empty() && self.shared.is_empty() => (),
            Effect::Load(access) => each_byte(
                registers,
                (access, step),
                &step.results,
                lanes,
                |slot, lane, byte, address| {
                    if let Some(heritage) = self.shared.get(&address).cloned() {
                        self.get_mut(slot, lane)[byte] = Some(heritage);
                    }
                },
            ),
            Effect::Store(access) | Effect::Atomic(access, _) => {
                let values = &step.operands[step.operands.len() - access.elements..];
                each_byte(registers, (access, step), values, lanes, |slot, lane, byte, address| {
                    match self.get(slot, lane)[byte].clone() {
                        heritage if watched == Some(address) => written = heritage,
                        Some(heritage) if address::split(address).0 == SHARED => {
                            _ = self.shared.insert(address, heritage)
                        }
                        _ => _ = self.shared.remove(&address),
                    }
                })
            }
            Effect::Warp(WarpOp::Shuffle(mode)) if self.has(step.operands[1]) => {
                for lane in lanes.lanes() {
                    let [b, c] =
                        [2, 3].map(|position| registers.get(step.operands[position], lane));
                    let source = mode
                        .source_lane(lane % WARP, b, c)
                        .map_or(lane, |source| lane / WARP * WARP + source % WARP);
                    *self.get_mut(step.results[0], lane) =
                        self.get(step.operands[1], source).clone();
                }
            }
            _ => (),
        }
        written.map(|heritage| heritage.steps()).unwrap_or_default()
    }

    fn multiply(&mut self, product: &Product, step: &Act, mut record: Record) {
        let (warp, first_column) = (record.warp, record.first_column);
        let positions = (0..record.sums.len()).map(|index| {
            let (register, lane, byte) =
                product.position_of_sum(index % LINES, first_column + index / LINES);
            (register, warp * WARP + lane, byte)
        });
        let sums = product.operands(&step.operands).sums;
        // A sum that starts at zero owes nothing to the products that have scaled it.
        let sign = 1 << (product.arithmetic.sum_bits() - 1);
        let parent = |((register, lane, byte), sum): ((usize, usize, usize), &u32)| {
            self.get(sums[register], lane)[byte]
                .clone()
                .filter(|own| own.distance == 0 || sum & !sign != 0)
        };
        record.parents = positions.clone().zip(&record.sums).map(parent).collect();
        let (record, size) = (Arc::new(record), product.arithmetic.sum_bits() as usize / 8);
        for ((register, lane, byte), index) in positions.zip(0..) {
            let heritage = Heritage { record: record.clone(), index, distance: 0 };
            self.get_mut(step.results[register], lane)[byte..byte + size].fill(Some(heritage));
        }
    }
}

/// Each byte that an access moves: its slot, its lane, its index there, and its generic address.
fn each_byte(
    registers: &Registers,
    (access, step): (&Access, &Act),
    values: &[Slot],
    lanes: &Mask,
    mut visit: impl FnMut(Slot, usize, usize, u64),
) {
    let size = access.ty.size();
    for lane in lanes.lanes() {
        let start = access.generic(registers.get(step.operands[0], lane));
        (0..access.size())
            .for_each(|byte| visit(values[byte / size], lane, byte % size, start + byte as u64));
    }
}
