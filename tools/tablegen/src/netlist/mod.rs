//! A datapath as named wires of integer logic. A design's results, area, diagram, C, RTL and test
//! bench all come from one of these, so they cannot disagree about a bit.

mod area;
mod arithmetic;
mod decisions;
mod evaluate;
mod gates;
mod parts;
mod table;
mod word;

pub use area::Area;
pub use arithmetic::{Terms, bits_of, signed_digits};
pub use decisions::Decisions;
pub use parts::Part;
pub use table::{Field, Row, Table, branches};
pub use word::{Bit, Run, Source, Word, ones};

/// So that each fits a `uint64_t` in C.
pub const MAX_WIRE_BITS: u32 = 64;

pub struct Netlist {
    /// The first is the input, and each uses only those before it.
    pub wires: Vec<Wire>,
    pub table: Table,
    pub output: Word,
    /// The clock edges from an input to its result.
    pub latency: u32,
    /// The title of the part that is being built, and the comment for the next wire.
    part: &'static str,
    pending: Option<&'static str>,
}

pub struct Wire {
    pub name: String,
    pub bits: u32,
    pub op: Op,
    pub part: &'static str,
    pub comment: Option<&'static str>,
}

/// The operands are as wide as the result, but for a key and those of `All` and `Any`.
pub enum Op {
    Input,
    /// A field of the table's row for a key.
    Field {
        key: Word,
        column: usize,
    },
    /// The same value, a clock later.
    Register(Word),
    And(Word, Word),
    Or(Word, Word),
    Xor(Word, Word),
    /// The second word if the first, a single bit, is set, and else the third.
    Select(Word, Word, Word),
    /// Two or more addends; the sum wraps.
    Sum(Vec<Word>),
    /// Whether every bit is set.
    All(Word),
    /// Whether some bit is set.
    Any(Word),
}

impl Op {
    fn operands(&self) -> Vec<&Word> {
        match self {
            Self::Input => vec![],
            Self::Field { key: a, .. } | Self::Register(a) | Self::All(a) | Self::Any(a) => vec![a],
            Self::And(a, b) | Self::Or(a, b) | Self::Xor(a, b) => vec![a, b],
            Self::Select(condition, a, b) => vec![condition, a, b],
            Self::Sum(addends) => addends.iter().collect(),
        }
    }
}

/// Reduces addends to two with a tree of carry-save adders, each of which turns three into two.
pub fn carry_save<T>(addends: Vec<T>, mut compress: impl FnMut([T; 3]) -> [T; 2]) -> [T; 2] {
    let mut queue = std::collections::VecDeque::from(addends);
    let next = |queue: &mut std::collections::VecDeque<T>| queue.pop_front().expect("two addends");
    while queue.len() > 2 {
        let three = std::array::from_fn(|_| next(&mut queue));
        queue.extend(compress(three));
    }
    std::array::from_fn(|_| next(&mut queue))
}

/// Each of the methods that add logic leaves out a wire that a constant operand makes needless.
impl Netlist {
    /// An empty netlist, and its input `x`.
    pub fn new(input_bits: u32, latency: u32) -> (Self, Word) {
        let (table, output) = (Table::default(), Word::constant(0, 1));
        let mut netlist =
            Self { wires: Vec::new(), table, output, latency, part: "x", pending: None };
        let x = netlist.wire("x", input_bits, Op::Input);
        (netlist, x)
    }

    pub fn input_bits(&self) -> u32 {
        self.wires[0].bits
    }

    /// Starts a part of the diagram, with a comment for the source code. It has the wires that follow, if any does.
    pub fn part(&mut self, title: &'static str, comment: &'static str) {
        (self.part, self.pending) = (title, Some(comment));
    }

    /// A name that is taken gets a number added.
    fn wire(&mut self, name: &str, bits: u32, op: Op) -> Word {
        let wire = self.wires.len();
        let variants = (0..).map(|count: u32| match count {
            0 => name.to_owned(),
            _ => format!("{name}_v{}", count + 1),
        });
        let mut free = variants.filter(|name| self.wires.iter().all(|wire| wire.name != *name));
        let name = free.next().expect("there is no end of names");
        self.wires.push(Wire { name, bits, op, part: self.part, comment: self.pending.take() });
        Word((0..bits).map(|index| Bit::Of { wire, index }).collect())
    }

    /// Sets the netlist's one table, and gives its fields for a key.
    pub fn look_up(&mut self, table: Table, key: &Word) -> Vec<Word> {
        let field = |(column, field): (usize, &Field)| {
            self.wire(field.name, field.bits, Op::Field { key: key.clone(), column })
        };
        let fields = table.fields.iter().enumerate().map(field).collect();
        self.table = table;
        fields
    }

    pub fn register(&mut self, name: &str, a: &Word) -> Word {
        match a.as_constant() {
            Some(_) => a.clone(),
            None => self.wire(name, a.bits(), Op::Register(a.clone())),
        }
    }

    pub fn and(&mut self, name: &str, a: &Word, b: &Word) -> Word {
        match (a.as_constant(), b.as_constant()) {
            (Some(0), _) | (_, Some(0)) => Word::constant(0, a.bits()),
            (Some(mask), _) if mask == ones(a.bits()) => b.clone(),
            (_, Some(mask)) if mask == ones(a.bits()) => a.clone(),
            _ => self.wire(name, a.bits(), Op::And(a.clone(), b.clone())),
        }
    }

    pub fn or(&mut self, name: &str, a: &Word, b: &Word) -> Word {
        match (a.as_constant(), b.as_constant()) {
            (Some(0), _) => b.clone(),
            (_, Some(0)) => a.clone(),
            _ => self.wire(name, a.bits(), Op::Or(a.clone(), b.clone())),
        }
    }

    pub fn xor(&mut self, name: &str, a: &Word, b: &Word) -> Word {
        match (a.as_constant(), b.as_constant()) {
            (Some(first), Some(second)) => Word::constant(first ^ second, a.bits()),
            (Some(0), _) => b.clone(),
            (_, Some(0)) => a.clone(),
            _ => self.wire(name, a.bits(), Op::Xor(a.clone(), b.clone())),
        }
    }

    pub fn not(&mut self, name: &str, a: &Word) -> Word {
        self.xor(name, a, &Word::constant(u64::MAX, a.bits()))
    }

    /// Long words take several wires.
    pub fn select(&mut self, name: &str, condition: &Word, a: &Word, b: &Word) -> Word {
        match condition.as_constant() {
            Some(0) => b.clone(),
            Some(_) => a.clone(),
            None => {
                let pieces = |word: &Word| {
                    Vec::from_iter(
                        word.0.chunks(MAX_WIRE_BITS as usize).map(|bits| Word(bits.into())),
                    )
                };
                let piece = |(a, b): (Word, Word)| {
                    self.wire(name, a.bits(), Op::Select(condition.clone(), a, b)).0
                };
                Word(pieces(a).into_iter().zip(pieces(b)).flat_map(piece).collect())
            }
        }
    }

    /// The lowest `bits` bits of the sum. The tree is smallest if the narrow addends come first.
    pub fn sum(&mut self, name: &str, bits: u32, addends: &[Word]) -> Word {
        let widened = addends.iter().map(|addend| addend.window(0, bits));
        let mut addends: Vec<_> = widened.filter(|word| word.as_constant() != Some(0)).collect();
        match addends.len() {
            0 | 1 => addends.pop().unwrap_or(Word::constant(0, bits)),
            _ => self.wire(name, bits, Op::Sum(addends)),
        }
    }

    pub fn all(&mut self, name: &str, a: &Word) -> Word {
        match a.as_constant() {
            Some(value) => Word::constant((value == ones(a.bits())).into(), 1),
            None if a.bits() == 1 => a.clone(),
            None => self.wire(name, 1, Op::All(a.clone())),
        }
    }

    pub fn any(&mut self, name: &str, a: &Word) -> Word {
        match a.as_constant() {
            Some(value) => Word::constant((value != 0).into(), 1),
            None if a.bits() == 1 => a.clone(),
            None => self.wire(name, 1, Op::Any(a.clone())),
        }
    }
}

impl Netlist {
    /// The same value, from before any registers that it has passed.
    pub fn undelayed(&self, word: &Word) -> Word {
        let origin = |mut bit: Bit| {
            while let Bit::Of { wire, index } = bit
                && let Op::Register(source) = &self.wires[wire].op
            {
                bit = source.0[index as usize];
            }
            bit
        };
        Word(word.0.iter().copied().map(origin).collect())
    }

    fn read_by(&self, wire: usize) -> Vec<Word> {
        match &self.wires[wire].op {
            Op::Field { key, .. } => vec![self.table.tested(key)],
            op => op.operands().into_iter().cloned().collect(),
        }
    }

    /// For each wire, the bits that the output, or a wire that it depends on, reads.
    pub fn used_bits(&self) -> Vec<u64> {
        let mark = |used: &mut [u64], word: &Word| {
            for bit in &word.0 {
                if let Bit::Of { wire, index } = *bit {
                    used[wire] |= 1 << index;
                }
            }
        };
        let mut used = vec![0; self.wires.len()];
        mark(&mut used, &self.output);
        for wire in (0..self.wires.len()).rev() {
            if used[wire] != 0 {
                self.read_by(wire).iter().for_each(|word| mark(&mut used, word));
            }
        }
        used
    }
}
