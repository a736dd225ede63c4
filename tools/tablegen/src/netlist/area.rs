//! The area model: the cells that Yosys 0.23's `synth -flatten` makes of a netlist's RTL.
//!
//! It takes the gates that the output depends on, counts the table as a decision diagram, and weighs them by kind.
//! `scripts/calibrate_area.py fit` gives the weights. The model does worst on a large ROM with no multiplier,
//! where it can be a quarter too low.

use serde::Serialize;

use super::gates::{Gates, Kind, Signal};
use super::{Decisions, Netlist, Op};

/// Cells for each gate of a kind, fitted by `scripts/calibrate_area.py`. Yosys adds inverters around
/// multiplexers, and folds some ANDs into other gates and into flip-flops.
const CELLS: ByKind<f64> =
    ByKind { table_and: 0.83, table_mux: 1.26, and: 0.81, xor: 1.07, mux: 1.53, flip_flop: 0.80 };

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Area {
    /// The estimate.
    pub cells: u32,
    /// What it was made from.
    pub gates: ByKind<u32>,
}

/// An AND stands for every gate that is one but for inverters.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ByKind<T> {
    table_and: T,
    table_mux: T,
    and: T,
    xor: T,
    mux: T,
    flip_flop: T,
}

impl<T: Copy> ByKind<T> {
    fn all(&self) -> [T; 6] {
        [self.table_and, self.table_mux, self.and, self.xor, self.mux, self.flip_flop]
    }
}

impl ByKind<u32> {
    fn area(self) -> Area {
        let cells = self.all().into_iter().zip(CELLS.all()).map(|(n, each)| f64::from(n) * each);
        Area { cells: cells.sum::<f64>().round() as u32, gates: self }
    }
}

impl Netlist {
    /// The estimate for its module, which has a valid flag beside each stage.
    pub fn area(&self) -> Area {
        let mut gates = self.count(1, |_| 0)[0];
        gates.flip_flop += self.latency;
        gates.area()
    }

    /// The estimate for each of so many groups of wires.
    pub(super) fn areas(&self, groups: usize, group_of: impl Fn(usize) -> usize) -> Vec<Area> {
        self.count(groups, group_of).into_iter().map(ByKind::area).collect()
    }

    fn count(&self, groups: usize, group_of: impl Fn(usize) -> usize) -> Vec<ByKind<u32>> {
        let (decisions, mut gates) = (Decisions::new(&self.table), Gates::default());
        let input: Vec<_> = (0..self.input_bits()).map(|_| gates.add(Kind::Opaque, &[])).collect();
        let output = gates.expand(self, &input, |gates, key| {
            let tested = key[self.table.least_width() as usize..].iter();
            let start = gates.add(Kind::Opaque, &[]);
            let varying = tested.fold(start, |rest, &bit| gates.add(Kind::Opaque, &[rest, bit]));
            decisions.constants().map(|bit| bit.map_or(varying, Signal::Constant)).collect()
        });

        let mut counts = vec![ByKind::<u32>::default(); groups];
        for (gate, _) in gates.all.iter().zip(gates.needed_by(&output)).filter(|gate| gate.1) {
            let count = &mut counts[group_of(gate.wire)];
            match gate.kind {
                Kind::Opaque => (),
                Kind::And => count.and += 1,
                Kind::Xor => count.xor += 1,
                Kind::Mux => count.mux += 1,
                Kind::FlipFlop => count.flip_flop += 1,
            }
        }
        if let Some(rom) = self.wires.iter().position(|wire| matches!(wire.op, Op::Field { .. })) {
            let count = &mut counts[group_of(rom)];
            count.table_and = decisions.simple_gates() as u32;
            count.table_mux = decisions.gates() as u32 - count.table_and;
        }
        counts
    }
}
