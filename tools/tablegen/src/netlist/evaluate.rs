//! Running a netlist's gates, each on a whole tile of inputs at once: a bit of a word for each input.
//!
//! The bits that all the inputs share are constants, so neighbouring inputs need few of the gates.

use mufu::Backend;

use super::gates::{Gates, Kind, Signal};
use super::{Netlist, Row, branches};

const WORDS: usize = 64;
const TILE: usize = 32 * WORDS;

/// One signal, for each input of a tile.
type Plane = [u32; WORDS];

/// A plane's index, and what to flip its bits by. Plane 0 holds zeros.
type Source = (usize, u32);

/// The gates that the output needs. A plane is used again once nothing more reads it.
struct Program {
    /// Each has a kind, its sources, and the plane of its result.
    steps: Vec<(Kind, [Source; 3], usize)>,
    outputs: Vec<Source>,
    planes: usize,
}

impl Netlist {
    /// The output's bits for each input's.
    pub fn evaluate(&self, inputs: &[u32]) -> Vec<u32> {
        let (in_all, in_some) = inputs.iter().fold((!0, 0), |(all, some), x| (all & x, some | x));
        let mut gates = Gates::default();
        let input_bit = |bit: u32| {
            let varying = gates.add(Kind::Opaque, &[]);
            let is_shared = (in_all ^ in_some) >> bit & 1 == 0;
            if is_shared { Signal::Constant(in_all >> bit & 1 == 1) } else { varying }
        };
        let input: Vec<_> = (0..32).map(input_bit).collect();
        let output = gates.expand(self, &input, |gates, key| {
            look_up(gates, key, &self.table.rows, self.table.word_bits())
        });
        let (program, mut results) = (Program::new(&gates, &output), vec![0; inputs.len()]);
        Backend::best().vectorize(
            #[inline(always)]
            || program.run(inputs, &mut results),
        );
        results
    }
}

/// The bits of the word, from a tree of multiplexers over these rows.
fn look_up(gates: &mut Gates, key: &[Signal], rows: &[Row], bits: u32) -> Vec<Signal> {
    let Some((bit, low, high)) = branches(rows) else {
        return (0..bits).map(|bit| Signal::Constant(rows[0].word >> bit & 1 == 1)).collect();
    };
    let test = key[bit as usize];
    if let Signal::Constant(is_set) = test {
        return look_up(gates, key, if is_set { high } else { low }, bits);
    }
    let [low, high] = [low, high].map(|rows| look_up(gates, key, rows, bits));
    high.into_iter().zip(low).map(|(a, b)| if a == b { a } else { gates.mux(test, a, b) }).collect()
}

impl Program {
    /// The first 32 gates are the input's bits, which are in the planes from 1 on.
    fn new(gates: &Gates, output: &[Signal]) -> Self {
        let (mut plane_of, mut free) = (vec![None; gates.all.len()], Vec::new());
        (0..32).for_each(|bit| plane_of[bit] = Some(bit + 1));
        let mut planes = 33;
        // Going backward, a gate gets a plane at its last use, and gives it up where it is computed.
        let mut source = |signal: Signal, plane_of: &mut [Option<usize>], free: &mut Vec<usize>| {
            let flip = |is_inverted: bool| u32::from(is_inverted).wrapping_neg();
            match signal {
                Signal::Constant(value) => (0, flip(value)),
                Signal::Of { gate, is_inverted } => {
                    let plane = plane_of[gate as usize].get_or_insert_with(|| {
                        planes += usize::from(free.is_empty());
                        free.pop().unwrap_or(planes - 1)
                    });
                    (*plane, flip(is_inverted))
                }
            }
        };
        let outputs = output.iter().map(|&bit| source(bit, &mut plane_of, &mut free)).collect();
        let mut steps = Vec::new();
        for (index, gate) in gates.all.iter().enumerate().skip(32).rev() {
            if let Some(plane) = plane_of[index] {
                free.push(plane);
                let sources = gate.inputs.map(|input| source(input, &mut plane_of, &mut free));
                steps.push((gate.kind, sources, plane));
            }
        }
        steps.reverse();
        Self { steps, outputs, planes }
    }

    #[inline(always)]
    fn run(&self, inputs: &[u32], results: &mut [u32]) {
        let (mut planes, mut tile) = (vec![[0; WORDS]; self.planes], [[0; WORDS]; 32]);
        for (inputs, results) in inputs.chunks(TILE).zip(results.chunks_mut(TILE)) {
            tile.as_flattened_mut()[..inputs.len()].copy_from_slice(inputs);
            transpose(&mut tile);
            planes[1..33].copy_from_slice(&tile);
            for &(kind, sources, result) in &self.steps {
                planes[result] = match kind {
                    Kind::And => combine(&planes, sources, |a, b, _| a & b),
                    Kind::Xor => combine(&planes, sources, |a, b, _| a ^ b),
                    Kind::Mux => combine(&planes, sources, |c, a, b| b ^ (c & (a ^ b))),
                    Kind::FlipFlop | Kind::Opaque => combine(&planes, sources, |a, _, _| a),
                };
            }
            tile = [[0; WORDS]; 32];
            for (plane, &output) in tile.iter_mut().zip(&self.outputs) {
                *plane = combine(&planes, [output; 3], |a, _, _| a);
            }
            transpose(&mut tile);
            results.copy_from_slice(&tile.as_flattened()[..inputs.len()]);
        }
    }
}

#[inline(always)]
fn combine(planes: &[Plane], [a, b, c]: [Source; 3], gate: impl Fn(u32, u32, u32) -> u32) -> Plane {
    let (first, second, third) = (&planes[a.0], &planes[b.0], &planes[c.0]);
    let mut result = [0; WORDS];
    for i in 0..WORDS {
        result[i] = gate(first[i] ^ a.1, second[i] ^ b.1, third[i] ^ c.1);
    }
    result
}

/// In each column of words, bit j of row i and bit i of row j change places.
#[inline(always)]
fn transpose(rows: &mut [Plane; 32]) {
    for (apart, mask) in
        [(16, 0x0000_ffff), (8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)]
    {
        for square in rows.chunks_mut(2 * apart) {
            let (upper, lower) = square.split_at_mut(apart);
            for (a, b) in upper.as_flattened_mut().iter_mut().zip(lower.as_flattened_mut()) {
                let differing = (*a >> apart ^ *b) & mask;
                *a ^= differing << apart;
                *b ^= differing;
            }
        }
    }
}
