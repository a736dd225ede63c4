//! The area model: the cells that Yosys 0.23's `synth -flatten` makes of a netlist's RTL.
//!
//! It expands each wire into single gates as the RTL does, drops those that a constant makes
//! needless or that feed nothing, and weighs the rest by kind.

use serde::Serialize;

use super::{Bit, Diagram, Netlist, Op, Word, carry_save};

/// Cells for each gate of a kind, fitted by `scripts/calibrate_area.py`. Yosys adds inverters around
/// multiplexers, and folds some ANDs into other gates and into flip-flops.
const CELLS: Gates<f64> =
    Gates { table_and: 0.83, table_mux: 1.26, and: 0.81, xor: 1.07, mux: 1.53, flip_flop: 0.80 };

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Area {
    /// The estimate.
    pub cells: u32,
    /// What it was made from.
    pub gates: Gates<u32>,
}

/// An AND stands for every gate that is one but for inverters.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Gates<T> {
    table_and: T,
    table_mux: T,
    and: T,
    xor: T,
    mux: T,
    flip_flop: T,
}

impl<T: Copy> Gates<T> {
    fn all(&self) -> [T; 6] {
        [self.table_and, self.table_mux, self.and, self.xor, self.mux, self.flip_flop]
    }
}

impl Netlist {
    /// The estimate for a module with a valid flag beside each of `latency` stages.
    pub fn area(&self, latency: u32) -> Area {
        let diagram = Diagram::new(&self.table);
        let mut gates = self.logic(&diagram);
        gates.table_and = diagram.simple_gates() as u32;
        gates.table_mux = diagram.gates() as u32 - gates.table_and;
        gates.flip_flop += latency;
        let cells = gates.all().into_iter().zip(CELLS.all()).map(|(n, each)| f64::from(n) * each);
        Area { cells: cells.sum::<f64>().round() as u32, gates }
    }

    /// The gates outside the table.
    fn logic(&self, diagram: &Diagram) -> Gates<u32> {
        // The fields come in order, from the top of the word.
        let mut table_bits: Vec<_> = diagram.constants().collect();
        let (mut graph, mut wires) = (Graph::default(), Vec::<Vec<Signal>>::new());
        for wire in &self.wires {
            let read = |word: &Word| signals(word, &wires);
            let bitwise = |a: &Word, b: &Word| read(a).into_iter().zip(read(b));
            let outputs = match &wire.op {
                Op::Input => (0..wire.bits).map(|_| graph.gate(Kind::Free, &[])).collect(),
                Op::Field { key, .. } => {
                    let varying = graph.gate(Kind::Free, &read(&self.table.tested(key)));
                    let bits = table_bits.split_off(table_bits.len() - wire.bits as usize);
                    bits.into_iter().map(|bit| bit.map_or(varying, Signal::Constant)).collect()
                }
                Op::Register(a) => read(a).into_iter().map(|a| graph.flip_flop(a)).collect(),
                Op::And(a, b) => bitwise(a, b).map(|(a, b)| graph.and(a, b)).collect(),
                Op::Xor(a, b) => bitwise(a, b).map(|(a, b)| graph.xor(a, b)).collect(),
                Op::Select(condition, a, b) => {
                    let condition = read(condition)[0];
                    bitwise(a, b).map(|(a, b)| graph.mux(condition, a, b)).collect()
                }
                Op::Sum(addends) => graph.sum(addends.iter().map(read).collect()),
                Op::All(a) | Op::Any(a) => {
                    read(a).into_iter().reduce(|a, b| graph.and(a, b)).into_iter().collect()
                }
            };
            wires.push(outputs);
        }
        graph.count(signals(&self.output, &wires))
    }
}

fn signals(word: &Word, wires: &[Vec<Signal>]) -> Vec<Signal> {
    let signal = |bit: &Bit| match *bit {
        Bit::Constant(value) => Signal::Constant(value),
        Bit::Of { wire, index } => wires[wire][index as usize],
    };
    word.0.iter().map(signal).collect()
}

/// Inverters are taken for free, so a gate's output also stands for its complement.
#[derive(Clone, Copy)]
enum Signal {
    Constant(bool),
    Gate(usize),
}

#[derive(Clone, Copy)]
enum Kind {
    /// An input, or the table's output.
    Free,
    And,
    Xor,
    Mux,
    FlipFlop,
}

/// Each gate, with its inputs.
#[derive(Default)]
struct Graph(Vec<(Kind, Vec<Signal>)>);

impl Graph {
    fn gate(&mut self, kind: Kind, inputs: &[Signal]) -> Signal {
        self.0.push((kind, inputs.to_vec()));
        Signal::Gate(self.0.len() - 1)
    }

    fn flip_flop(&mut self, a: Signal) -> Signal {
        if let Signal::Gate(_) = a { self.gate(Kind::FlipFlop, &[a]) } else { a }
    }

    fn and(&mut self, a: Signal, b: Signal) -> Signal {
        match (a, b) {
            (Signal::Constant(false), _) | (_, Signal::Constant(false)) => Signal::Constant(false),
            (Signal::Constant(true), other) | (other, Signal::Constant(true)) => other,
            _ => self.gate(Kind::And, &[a, b]),
        }
    }

    fn xor(&mut self, a: Signal, b: Signal) -> Signal {
        match (a, b) {
            (Signal::Constant(a), Signal::Constant(b)) => Signal::Constant(a ^ b),
            (Signal::Constant(_), other) | (other, Signal::Constant(_)) => other,
            _ => self.gate(Kind::Xor, &[a, b]),
        }
    }

    fn mux(&mut self, condition: Signal, a: Signal, b: Signal) -> Signal {
        match (condition, a, b) {
            (Signal::Constant(set), ..) => [b, a][usize::from(set)],
            (_, Signal::Constant(first), Signal::Constant(second)) => {
                [condition, a][usize::from(first == second)]
            }
            (_, Signal::Constant(_), other) | (_, other, Signal::Constant(_)) => {
                self.gate(Kind::And, &[condition, other])
            }
            _ => self.gate(Kind::Mux, &[condition, a, b]),
        }
    }

    /// The sum and the carry of three bits. Where the first two differ, the carry is the third.
    fn full_adder(&mut self, mut bits: [Signal; 3]) -> (Signal, Signal) {
        bits.sort_by_key(|bit| matches!(bit, Signal::Gate(_)));
        let [a, b, c] = bits;
        let differ = self.xor(a, b);
        (self.xor(differ, c), self.mux(differ, c, a))
    }

    fn sum(&mut self, addends: Vec<Vec<Signal>>) -> Vec<Signal> {
        let [a, b] = carry_save(addends, |[a, b, c]| {
            let (sums, mut carries): (Vec<_>, Vec<_>) =
                (0..a.len()).map(|i| self.full_adder([a[i], b[i], c[i]])).unzip();
            carries.pop();
            carries.insert(0, Signal::Constant(false));
            [sums, carries]
        });
        let mut carry = Signal::Constant(false);
        let ripple = |(a, b)| {
            let sum;
            (sum, carry) = self.full_adder([a, b, carry]);
            sum
        };
        a.into_iter().zip(b).map(ripple).collect()
    }

    /// The gates that these signals depend on.
    fn count(&self, mut wanted: Vec<Signal>) -> Gates<u32> {
        let (mut gates, mut seen) = (Gates::default(), vec![false; self.0.len()]);
        while let Some(signal) = wanted.pop() {
            if let Signal::Gate(index) = signal
                && !std::mem::replace(&mut seen[index], true)
            {
                let (kind, inputs) = &self.0[index];
                wanted.extend(inputs);
                match kind {
                    Kind::Free => (),
                    Kind::And => gates.and += 1,
                    Kind::Xor => gates.xor += 1,
                    Kind::Mux => gates.mux += 1,
                    Kind::FlipFlop => gates.flip_flop += 1,
                }
            }
        }
        gates
    }
}
