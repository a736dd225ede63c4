//! A netlist's block diagram: its parts, their stages and sizes, and the bits that go between them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Bit, Netlist, Op, Word};

/// The wires of one title in one stage.
pub struct Part {
    pub title: &'static str,
    /// The clock edges that its inputs have passed.
    pub stage: u32,
    /// The estimate, with the registers that hold its results.
    pub cells: u32,
    /// The indices of the earlier parts that it reads, each with the number of bits.
    pub sources: Vec<(usize, usize)>,
}

impl Netlist {
    /// In the order of their stages. The first is the input `x`, and the last is the output `y`.
    pub fn parts(&self) -> Vec<Part> {
        let (used, stages) = (self.used_bits(), self.stages());
        let is_logic = |&wire: &usize| {
            wire == 0 || used[wire] != 0 && !matches!(self.wires[wire].op, Op::Register(_))
        };
        let mut logic: Vec<_> = (0..self.wires.len()).filter(is_logic).collect();
        logic.sort_by_key(|&wire| stages[wire]);

        // Each part's wires are neighbours, so that it reads only the parts before it.
        let heading = |wire: usize| (self.wires[wire].part, stages[wire]);
        let groups: Vec<_> = logic.chunk_by(|&a, &b| heading(a) == heading(b)).collect();
        let mut part_of = vec![0; self.wires.len()];
        for (index, wires) in groups.iter().enumerate() {
            wires.iter().for_each(|&wire| part_of[wire] = index);
        }
        for (index, wire) in self.wires.iter().enumerate() {
            if let Op::Register(a) = &wire.op {
                part_of[index] = a.wires().map(|source| part_of[source]).max().unwrap_or(0);
            }
        }

        let sources = |words: Vec<Word>, own: usize| {
            let mut by_part = BTreeMap::<usize, BTreeSet<_>>::new();
            for bit in words.iter().flat_map(|word| self.undelayed(word).0) {
                if let Bit::Of { wire, index } = bit {
                    by_part.entry(part_of[wire]).or_default().insert((wire, index));
                }
            }
            by_part.remove(&own);
            by_part.into_iter().map(|(part, bits)| (part, bits.len())).collect()
        };
        let areas = self.areas(groups.len(), |wire| part_of[wire]);
        let part = |(index, wires): (usize, &&[usize])| {
            let (title, stage) = heading(wires[0]);
            let read = wires.iter().flat_map(|&wire| self.read_by(wire)).collect();
            Part { title, stage, cells: areas[index].cells, sources: sources(read, index) }
        };
        let read = sources(vec![self.output.clone()], groups.len());
        let output = Part { title: "y", stage: self.latency, cells: 0, sources: read };
        groups.iter().enumerate().map(part).chain([output]).collect()
    }

    fn stages(&self) -> Vec<u32> {
        let mut stages = Vec::new();
        for wire in &self.wires {
            let operands = wire.op.operands().into_iter().flat_map(Word::wires);
            let latest = operands.map(|source| stages[source]).max().unwrap_or(0);
            stages.push(latest + u32::from(matches!(wire.op, Op::Register(_))));
        }
        stages
    }
}
