//! Shifters, comparators and multipliers, as wires of a netlist.

use super::{Bit, Netlist, Word, ones};

/// The bits that a number needs; none for zero.
pub fn bits_of(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// The fewest powers of two whose sum is `factor`: each has a position, and whether it is subtracted.
pub fn signed_digits(factor: i64) -> Vec<(i32, bool)> {
    let (mut rest, mut digits) = (i128::from(factor), Vec::new());
    while rest != 0 {
        let position = rest.trailing_zeros();
        // 3 is as short as 4 - 1, and needs no inverters.
        let is_subtracted = rest >> position & 3 == 3 && rest >> position != 3;
        rest += if is_subtracted { 1 << position } else { -1 << position };
        digits.push((position as i32, is_subtracted));
    }
    digits
}

/// The terms of one sum, which wraps. A term lies at a *position*, and loses any bits below position 0.
pub struct Terms {
    name: &'static str,
    bits: u32,
    words: Vec<Word>,
    constant: u64,
}

impl Terms {
    pub fn new(name: &'static str, bits: u32) -> Self {
        Self { name, bits, words: Vec::new(), constant: 0 }
    }

    pub fn add(&mut self, a: &Word, position: i32) {
        self.words.push(a.window(-position, self.bits));
    }

    pub fn add_constant(&mut self, value: i64, position: u32) {
        self.constant = self.constant.wrapping_add((value as u64).unbounded_shl(position));
    }

    /// It adds the complement, which is all ones less the term.
    pub fn subtract(&mut self, net: &mut Netlist, a: &Word, position: i32) {
        if let Some(kept) = kept(a, position) {
            let (complement, position) =
                (net.not(&format!("{}_less", self.name), &kept), position.max(0));
            self.add(&complement, position);
            self.add_constant(ones(kept.bits()).wrapping_neg() as i64, position as u32);
        }
    }

    /// For a term in two's complement.
    pub fn add_signed(&mut self, net: &mut Netlist, a: &Word, position: u32) {
        let sign = 1 << (a.bits() - 1);
        let raised = net.xor(&format!("{}_raised", self.name), a, &Word::constant(sign, a.bits()));
        self.add(&raised, position as i32);
        self.add_constant((sign as i64).wrapping_neg(), position);
    }

    /// One term for each of the factor's [signed digits](signed_digits).
    pub fn add_multiple(&mut self, net: &mut Netlist, a: &Word, factor: i64, position: i32) {
        for (digit, is_subtracted) in signed_digits(factor) {
            match is_subtracted {
                true => self.subtract(net, a, position + digit),
                false => self.add(a, position + digit),
            }
        }
    }

    /// A partial product for each bit of `a`, which may be in two's complement.
    pub fn add_product(
        &mut self,
        net: &mut Netlist,
        (a, is_signed): (&Word, bool),
        b: &Word,
        position: i32,
    ) {
        for bit in 0..a.bits() {
            let position = position + bit as i32;
            let Some(kept) = kept(b, position) else { continue };
            let name = format!("{}_partial_{bit}", self.name);
            let partial = net.and(&name, &kept, &a.bit(bit).repeated(kept.bits()));
            match is_signed && bit + 1 == a.bits() {
                true => self.subtract(net, &partial, position.max(0)),
                false => self.add(&partial, position.max(0)),
            }
        }
    }

    pub fn sum(mut self, net: &mut Netlist) -> Word {
        self.words.push(Word::constant(self.constant, self.bits));
        net.sum(self.name, self.bits, &self.words)
    }
}

/// The bits of a term that lie at position 0 or above, if any do.
fn kept(a: &Word, position: i32) -> Option<Word> {
    let bits = a.bits() as i32 + position.min(0);
    (bits > 0).then(|| a.top(bits as u32))
}

impl Netlist {
    /// `constant` plus `a`.
    pub fn plus(&mut self, name: &str, bits: u32, constant: i64, a: &Word) -> Word {
        self.sum(name, bits, &[a.clone(), Word::constant(constant as u64, bits)])
    }

    /// `constant` less `a`.
    pub fn minus(&mut self, name: &str, bits: u32, constant: i64, a: &Word) -> Word {
        let complement = self.not(&format!("{name}_less"), &a.window(0, bits));
        self.plus(name, bits, constant + 1, &complement)
    }

    /// Whether `a` is at least a constant. It takes a gate for each bit above the constant's lowest one.
    pub fn at_least(&mut self, name: &str, a: &Word, constant: u64) -> Word {
        if constant == 0 || constant > ones(a.bits()) {
            return Word::constant((constant == 0).into(), 1);
        }
        let (mut verdict, mut position) = (Vec::new(), constant.trailing_zeros());
        while position < a.bits() {
            // Up from the lowest bit: a run of ones must all be set, and one set among zeros is enough.
            let (rest, is_of_ones) = (constant >> position, constant >> position & 1 == 1);
            let length = if is_of_ones { rest.trailing_ones() } else { rest.trailing_zeros() };
            let run = a.window(position as i32, length.min(a.bits() - position));
            position += run.bits();
            let bits = Word([verdict, run.0].concat());
            verdict = if is_of_ones { self.all(name, &bits) } else { self.any(name, &bits) }.0;
        }
        Word(verdict)
    }

    /// The lowest `bits` bits of `a >> amount`.
    pub fn shift_right(&mut self, name: &str, a: &Word, amount: &Word, bits: u32) -> Word {
        (0..amount.bits())
            .rev()
            .fold(a.clone(), |a, step| {
                let kept = a.bits().min(bits + (1 << step) - 1);
                let (name, shifted) =
                    (format!("{name}_by_{}", 1 << step), a.window(1 << step, kept));
                self.select(&name, &amount.bit(step), &shifted, &a.window(0, kept))
            })
            .window(0, bits)
    }

    /// `a` shifted left until its top bit is set, and by how much. That must be `most` or less, unless it is zero.
    pub fn normalise(&mut self, name: &str, a: &Word, most: u32) -> (Word, Word) {
        let (mut a, mut count) = (a.clone(), Vec::new());
        for by in (0..bits_of(most.into()).max(1)).rev().map(|step| 1 << step) {
            let is_too_far = self.any(&format!("{name}_top_{by}"), &a.top(by));
            let shifts = self.not(&format!("{name}_shifts_{by}"), &is_too_far);
            let shifted = a.window(-(by as i32), a.bits());
            a = self.select(&format!("{name}_by_{by}"), &shifts, &shifted, &a);
            count.insert(0, shifts.0[0]);
        }
        (a, Word(count))
    }

    /// So many `columns` of the square of `a`, from the position `dropped` up. The product of two different
    /// bits is built once, a place higher, and only if the sum of their positions is `least_pair` or more.
    pub fn square(&mut self, a: &Word, least_pair: i32, dropped: i32, columns: u32) -> Word {
        let mut addends = Vec::new();
        for i in (1..a.bits()).filter(|&i| 2 * i as i32 > least_pair) {
            let low = (least_pair - i as i32).max(0);
            let lower = a.window(low, i - low as u32);
            let cross = self.and(&format!("cross_{i}"), &lower, &a.bit(i).repeated(lower.bits()));
            addends.push(cross.window(dropped - i as i32 - 1 - low, columns));
        }
        // The product of a bit with itself is the bit.
        let spread = a.0.iter().flat_map(|&bit| [bit, Bit::Constant(false)]);
        addends.push(Word(spread.collect()).window(dropped, columns));
        self.sum("square", columns, &addends)
    }
}
