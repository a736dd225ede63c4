//! A netlist as single gates, expanded as its RTL is. A gate that a constant makes needless is left out.

use std::ops::Not;

use super::{Bit, Netlist, Op, Word, carry_save};

/// Inverters are taken for free, so a signal may be the complement of a gate's output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signal {
    Constant(bool),
    Of { gate: u32, is_inverted: bool },
}

use Signal::Constant;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// It stands for what is not expanded: an input, or logic that is counted elsewhere.
    Opaque,
    And,
    Xor,
    /// The second input if the first is set, and else the third.
    Mux,
    FlipFlop,
}

pub(super) struct Gate {
    pub kind: Kind,
    /// Those that it does not have are zeros.
    pub inputs: [Signal; 3],
    /// The wire that it is a part of.
    pub wire: usize,
}

/// Each gate reads only those before it.
#[derive(Default)]
pub(super) struct Gates {
    pub all: Vec<Gate>,
    wire: usize,
}

impl Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Constant(value) => Constant(!value),
            Self::Of { gate, is_inverted } => Self::Of { gate, is_inverted: !is_inverted },
        }
    }
}

impl Signal {
    pub fn gate(self) -> Option<usize> {
        match self {
            Constant(_) => None,
            Self::Of { gate, .. } => Some(gate as usize),
        }
    }
}

impl Gates {
    /// Adds a netlist's gates, and gives its output. `look_up` gives the bits of the table's word for
    /// those of a key. All come lowest first.
    pub fn expand(
        &mut self,
        netlist: &Netlist,
        input: &[Signal],
        look_up: impl Fn(&mut Self, &[Signal]) -> Vec<Signal>,
    ) -> Vec<Signal> {
        let (mut wires, mut fields) = (Vec::<Vec<Signal>>::new(), Vec::new());
        for wire in &netlist.wires {
            self.wire = wires.len();
            let read = |word: &Word| signals(word, &wires);
            let bitwise = |a: &Word, b: &Word| read(a).into_iter().zip(read(b));
            let outputs = match &wire.op {
                Op::Input => input.to_vec(),
                Op::Field { key, column } => {
                    // The fields come in order, from the top of the word.
                    if *column == 0 {
                        fields = look_up(self, &read(key));
                    }
                    fields.split_off(fields.len() - wire.bits as usize)
                }
                Op::Register(a) => read(a).into_iter().map(|a| self.flip_flop(a)).collect(),
                Op::And(a, b) => bitwise(a, b).map(|(a, b)| self.and(a, b)).collect(),
                Op::Or(a, b) => bitwise(a, b).map(|(a, b)| !self.and(!a, !b)).collect(),
                Op::Xor(a, b) => bitwise(a, b).map(|(a, b)| self.xor(a, b)).collect(),
                Op::Select(condition, a, b) => {
                    let condition = read(condition)[0];
                    bitwise(a, b).map(|(a, b)| self.mux(condition, a, b)).collect()
                }
                Op::Sum(addends) => self.sum(addends.iter().map(read).collect()),
                Op::All(a) => vec![self.all_of(read(a))],
                Op::Any(a) => vec![!self.all_of(read(a).into_iter().map(Not::not))],
            };
            wires.push(outputs);
        }
        signals(&netlist.output, &wires)
    }

    /// For each gate, whether these signals depend on it.
    pub fn needed_by(&self, outputs: &[Signal]) -> Vec<bool> {
        let mut needed = vec![false; self.all.len()];
        outputs.iter().filter_map(|signal| signal.gate()).for_each(|gate| needed[gate] = true);
        for (index, gate) in self.all.iter().enumerate().rev() {
            if needed[index] {
                gate.inputs.iter().filter_map(|input| input.gate()).for_each(|i| needed[i] = true);
            }
        }
        needed
    }

    pub fn add(&mut self, kind: Kind, given: &[Signal]) -> Signal {
        let mut inputs = [Constant(false); 3];
        inputs[..given.len()].copy_from_slice(given);
        self.all.push(Gate { kind, inputs, wire: self.wire });
        Signal::Of { gate: self.all.len() as u32 - 1, is_inverted: false }
    }

    fn flip_flop(&mut self, a: Signal) -> Signal {
        if let Constant(_) = a { a } else { self.add(Kind::FlipFlop, &[a]) }
    }

    fn and(&mut self, a: Signal, b: Signal) -> Signal {
        match (a, b) {
            (Constant(false), _) | (_, Constant(false)) => Constant(false),
            (Constant(true), other) | (other, Constant(true)) => other,
            _ => self.add(Kind::And, &[a, b]),
        }
    }

    fn all_of(&mut self, bits: impl IntoIterator<Item = Signal>) -> Signal {
        bits.into_iter().fold(Constant(true), |a, b| self.and(a, b))
    }

    fn xor(&mut self, a: Signal, b: Signal) -> Signal {
        match (a, b) {
            (Constant(false), other) | (other, Constant(false)) => other,
            (Constant(true), other) | (other, Constant(true)) => !other,
            _ => self.add(Kind::Xor, &[a, b]),
        }
    }

    pub fn mux(&mut self, condition: Signal, a: Signal, b: Signal) -> Signal {
        match (condition, a, b) {
            (Constant(is_set), ..) => [b, a][usize::from(is_set)],
            (_, Constant(first), Constant(second)) if first == second => a,
            (_, Constant(true), _) => !self.and(!condition, !b),
            (_, Constant(false), _) => self.and(!condition, b),
            (_, _, Constant(_)) => self.mux(!condition, b, a),
            _ => self.add(Kind::Mux, &[condition, a, b]),
        }
    }

    /// The sum and the carry of three bits. Where the first two differ, the carry is the third.
    fn full_adder(&mut self, mut bits: [Signal; 3]) -> (Signal, Signal) {
        bits.sort_by_key(|bit| bit.gate().is_some());
        let [a, b, c] = bits;
        let differ = self.xor(a, b);
        (self.xor(differ, c), self.mux(differ, c, a))
    }

    fn sum(&mut self, addends: Vec<Vec<Signal>>) -> Vec<Signal> {
        let [a, b] = carry_save(addends, |[a, b, c]| {
            let (sums, mut carries): (Vec<_>, Vec<_>) =
                (0..a.len()).map(|i| self.full_adder([a[i], b[i], c[i]])).unzip();
            carries.pop();
            carries.insert(0, Constant(false));
            [sums, carries]
        });
        let mut carry = Constant(false);
        let ripple = |(a, b)| {
            let sum;
            (sum, carry) = self.full_adder([a, b, carry]);
            sum
        };
        a.into_iter().zip(b).map(ripple).collect()
    }
}

fn signals(word: &Word, wires: &[Vec<Signal>]) -> Vec<Signal> {
    let signal = |bit: &Bit| match *bit {
        Bit::Constant(value) => Constant(value),
        Bit::Of { wire, index } => wires[wire][index as usize],
    };
    word.0.iter().map(signal).collect()
}
