//! A bundle of bits, each a constant or one bit of a wire. Slicing and shifting cost no gate.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bit {
    Constant(bool),
    Of { wire: usize, index: u32 },
}

/// An unsigned integer of one bit or more, lowest first. A wire has at most 64.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word(pub Vec<Bit>);

/// Neighbouring bits of a word that source code can name at once.
#[derive(Clone, Copy)]
pub struct Run {
    /// Where its lowest bit lies in the word.
    pub position: u32,
    pub bits: u32,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    Constant(u64),
    /// A wire's bits, from `low` up.
    Slice {
        wire: usize,
        low: u32,
    },
    /// Copies of one bit of a wire.
    Repeated {
        wire: usize,
        index: u32,
    },
}

/// The lowest `bits` bits set, for 0 to 64 of them.
pub const fn ones(bits: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - bits)
}

impl Word {
    pub fn constant(value: u64, bits: u32) -> Self {
        Self((0..bits).map(|i| Bit::Constant(value >> i & 1 == 1)).collect())
    }

    pub fn bits(&self) -> u32 {
        self.0.len() as u32
    }

    /// `bits` bits from the position `low` up. Positions outside the word hold zeros, so this also
    /// shifts and widens.
    pub fn window(&self, low: i32, bits: u32) -> Self {
        self.padded_window(low, bits, Bit::Constant(false))
    }

    /// The same, with `padding` in the places outside the word.
    pub fn padded_window(&self, low: i32, bits: u32, padding: Bit) -> Self {
        let at = |position: i32| {
            usize::try_from(position).ok().and_then(|position| self.0.get(position))
        };
        Self((low..low + bits as i32).map(|position| *at(position).unwrap_or(&padding)).collect())
    }

    /// This word's bits, with another's above them.
    pub fn under(&self, upper: &Self) -> Self {
        Self([&self.0[..], &upper.0].concat())
    }

    /// The wire of each bit that is no constant.
    pub fn wires(&self) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(|bit| match *bit {
            Bit::Of { wire, .. } => Some(wire),
            Bit::Constant(_) => None,
        })
    }

    pub fn bit(&self, index: u32) -> Self {
        self.window(index as i32, 1)
    }

    /// The highest `bits` bits, with zeros below if there are fewer.
    pub fn top(&self, bits: u32) -> Self {
        self.window(self.bits() as i32 - bits as i32, bits)
    }

    /// For a word of one bit: `bits` copies of it.
    pub fn repeated(&self, bits: u32) -> Self {
        self.gating(u64::MAX, bits)
    }

    /// For a word of one bit: `value` if it is set, and zero if not.
    pub fn gating(&self, value: u64, bits: u32) -> Self {
        let bit = |i: u32| if value >> i & 1 == 1 { self.0[0] } else { Bit::Constant(false) };
        Self((0..bits).map(bit).collect())
    }

    pub fn as_constant(&self) -> Option<u64> {
        self.0.iter().rev().try_fold(0, |value, bit| match bit {
            Bit::Constant(bit) => Some(value << 1 | u64::from(*bit)),
            Bit::Of { .. } => None,
        })
    }

    /// The word's runs, lowest first.
    pub fn runs(&self) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for (position, &bit) in (0..).zip(&self.0) {
            if !runs.last_mut().is_some_and(|run| run.extend(bit)) {
                let source = match bit {
                    Bit::Constant(bit) => Source::Constant(bit.into()),
                    Bit::Of { wire, index } => Source::Slice { wire, low: index },
                };
                runs.push(Run { position, bits: 1, source });
            }
        }
        runs
    }
}

impl Run {
    /// Takes `bit` on top, if it continues the run.
    fn extend(&mut self, bit: Bit) -> bool {
        let is = |wire, index| bit == Bit::Of { wire, index };
        self.source = match (self.source, bit) {
            (Source::Constant(value), Bit::Constant(bit)) => {
                Source::Constant(value | u64::from(bit) << self.bits)
            }
            (Source::Slice { wire, low }, _) if is(wire, low + self.bits) => self.source,
            (Source::Slice { wire, low }, _) if self.bits == 1 && is(wire, low) => {
                Source::Repeated { wire, index: low }
            }
            (Source::Repeated { wire, index }, _) if is(wire, index) => self.source,
            _ => return false,
        };
        self.bits += 1;
        true
    }
}
