//! Running a netlist: one wire at a time, over a tile of inputs.

use super::{Netlist, Op, Run, Source, Word, ones};

impl Netlist {
    /// The output's bits for each input's. Some thousands of inputs at a time stay in the cache.
    pub fn evaluate(&self, inputs: &[u32]) -> Vec<u32> {
        let mut values: Vec<Vec<u64>> = Vec::new();
        for wire in &self.wires {
            let read = |word: &Word| read(word, &values, inputs.len());
            let pair = |a: &Word, b: &Word, op: fn(u64, u64) -> u64| -> Vec<u64> {
                read(a).into_iter().zip(read(b)).map(|(a, b)| op(a, b)).collect()
            };
            let value = match &wire.op {
                Op::Input => inputs.iter().map(|&x| x.into()).collect(),
                Op::Field { key, column } => {
                    // Neighbouring inputs mostly share a row.
                    let mut row = &self.table.rows[0];
                    let field = |key: u64| {
                        if !(row.first..=row.last()).contains(&(key as u32)) {
                            row = self.table.row(key as u32);
                        }
                        self.table.field(row, *column)
                    };
                    read(key).into_iter().map(field).collect()
                }
                Op::Register(a) => read(a),
                Op::And(a, b) => pair(a, b, |a, b| a & b),
                Op::Xor(a, b) => pair(a, b, |a, b| a ^ b),
                Op::Select(condition, a, b) => {
                    let choices = read(a).into_iter().zip(read(b)).zip(read(condition));
                    choices.map(|((a, b), condition)| if condition == 1 { a } else { b }).collect()
                }
                Op::Sum(addends) => {
                    addends.iter().fold(vec![0_u64; inputs.len()], |sums, addend| {
                        sums.into_iter().zip(read(addend)).map(|(a, b)| a.wrapping_add(b)).collect()
                    })
                }
                Op::All(a) => read(a).into_iter().map(|v| (v == ones(a.bits())).into()).collect(),
                Op::Any(a) => read(a).into_iter().map(|v| (v != 0).into()).collect(),
            };
            values.push(value);
        }
        read(&self.output, &values, inputs.len()).into_iter().map(|y| y as u32).collect()
    }
}

/// A word's value at each input of the tile. It ignores what a wire's value has beyond its width.
fn read(word: &Word, values: &[Vec<u64>], count: usize) -> Vec<u64> {
    let mut result = vec![0; count];
    for Run { place, bits, source } in word.runs() {
        let mask = ones(bits);
        match source {
            Source::Constant(value) => result.iter_mut().for_each(|r| *r |= value << place),
            Source::Slice { wire, low } => {
                for (r, value) in result.iter_mut().zip(&values[wire]) {
                    *r |= (value >> low & mask) << place;
                }
            }
            Source::Repeated { wire, index } => {
                for (r, value) in result.iter_mut().zip(&values[wire]) {
                    *r |= ((value >> index & 1).wrapping_neg() & mask) << place;
                }
            }
        }
    }
    result
}
