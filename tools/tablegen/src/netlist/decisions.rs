//! What a table costs as logic.
//!
//! Each bit of the ROM's word is a tree of multiplexers on the key. Synthesis drops those with equal
//! inputs and merges equal subtrees, across the bits too, which leaves a binary decision diagram.
//! This one is kept up to date as single rows change, so that a search can shrink it.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use mufu_numbers::mix;

use super::{Row, Table, branches};

/// A function of the key: 0 or 1 for a constant, and else a hash of the multiplexer that gives it.
type Function = u64;

pub struct Decisions {
    /// A subtree of the table comes after its branches, so the last is the whole table.
    subtrees: Vec<Subtree>,
    /// The subtree of each row.
    leaves: Vec<usize>,
    /// Each function that needs a gate, and how many subtrees' bits it is.
    uses: HashMap<Function, u32, BuildHasherDefault<Prehashed>>,
}

struct Subtree {
    /// What each bit of the word is, for the keys of this subtree.
    functions: Vec<Function>,
    /// The bit of the key that it tests, and its subtrees for 0 and 1.
    test: Option<(u32, usize, usize)>,
    parent: Option<usize>,
}

/// The lowest bit of a hash says whether the multiplexer has a constant input, so that it is an AND
/// or an OR; the next, whether it is a bit of the key itself, and no gate at all.
const SIMPLE: Function = 1;
const FREE: Function = 2;
const NOT_CONSTANT: Function = 4;

fn multiplexer(key_bit: u32, low: Function, high: Function) -> Function {
    let hash = mix(mix(low ^ u64::from(key_bit) << 32).wrapping_add(high)) << 3 | NOT_CONSTANT;
    match (low, high) {
        _ if low == high => low,
        (0, 1) => hash | FREE,
        (0 | 1, _) | (_, 0 | 1) => hash | SIMPLE,
        _ => hash,
    }
}

fn needs_gate(function: Function) -> bool {
    function & (NOT_CONSTANT | FREE) == NOT_CONSTANT
}

impl Decisions {
    pub fn new(table: &Table) -> Self {
        let mut decisions = Self { subtrees: vec![], leaves: vec![], uses: HashMap::default() };
        decisions.add(&table.rows, table.word_bits() as usize);
        decisions
    }

    fn add(&mut self, rows: &[Row], bits: usize) -> usize {
        let test =
            branches(rows).map(|(bit, low, high)| (bit, self.add(low, bits), self.add(high, bits)));
        let index = self.subtrees.len();
        self.subtrees.push(Subtree { functions: vec![0; bits], test, parent: None });
        if let Some((_, low, high)) = test {
            for branch in [low, high] {
                self.subtrees[branch].parent = Some(index);
            }
            for bit in 0..bits {
                self.update(index, bit);
            }
        } else {
            self.leaves.push(index);
            self.subtrees[index].functions =
                (0..bits).map(|bit| (rows[0].word >> bit) as u64 & 1).collect();
        }
        index
    }

    /// Works out one bit of a subtree from its branches.
    fn update(&mut self, index: usize, bit: usize) {
        let (key_bit, low, high) = self.subtrees[index].test.expect("a parent is no leaf");
        let [low, high] = [low, high].map(|branch| self.subtrees[branch].functions[bit]);
        let new = multiplexer(key_bit, low, high);
        let old = std::mem::replace(&mut self.subtrees[index].functions[bit], new);
        if needs_gate(new) {
            *self.uses.entry(new).or_default() += 1;
        }
        if needs_gate(old) {
            let uses = self.uses.get_mut(&old).expect("it was counted");
            *uses -= 1;
            if *uses == 0 {
                self.uses.remove(&old);
            }
        }
    }

    /// Flips these bits of a row's word.
    pub fn flip(&mut self, row: usize, mut bits: u128) {
        while bits != 0 {
            let (bit, mut index) = (bits.trailing_zeros() as usize, self.leaves[row]);
            bits &= bits - 1;
            self.subtrees[index].functions[bit] ^= 1;
            while let Some(parent) = self.subtrees[index].parent {
                self.update(parent, bit);
                index = parent;
            }
        }
    }

    pub fn gates(&self) -> usize {
        self.uses.len()
    }

    /// How many of the gates have a constant input.
    pub fn simple_gates(&self) -> usize {
        self.uses.keys().filter(|&function| function & SIMPLE != 0).count()
    }

    /// Each bit of the word, lowest first, if it is the same in every row.
    pub fn constants(&self) -> impl Iterator<Item = Option<bool>> {
        let whole = &self.subtrees[self.subtrees.len() - 1];
        whole.functions.iter().map(|&function| (function <= 1).then_some(function == 1))
    }
}

/// The keys are hashes already.
#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn finish(&self) -> u64 {
        self.0.rotate_right(3) ^ self.0 << 32
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = u64::from_ne_bytes(bytes.try_into().expect("a key is a u64"));
    }
}
