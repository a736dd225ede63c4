//! The machine code as steps, each with the sources of its operands.
//!
//! A float is followed by its highest 16 bits. They are a whole f16 or bf16, which the assembler packs
//! in pairs as it likes, and they stand for the rest of a wider float.

use std::collections::HashMap;

use super::flow::{Flow, Node, Shape, Signs, Source, Sources, power_of_two, times};
use super::operand::{Location, MachineOperand, destination, operands, width};
use super::text::{MachineInstruction, Section, not_understood};
use crate::error::Result;
use crate::form::types::Type::{self, Bf16, F16, F32, F64};

/// One lane of an instruction that does more than move its operands.
pub(super) struct Step<'a> {
    pub line: Option<u32>,
    pub work: Work<'a>,
    /// Empty for [`Work::Other`].
    pub operands: Vec<Sources>,
    /// The step of the instruction's low lane.
    pub first_lane: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work<'a> {
    Arithmetic(Shape, Type),
    /// MUFU, with its function, such as `EX2`.
    Unit(&'a str),
    Other,
}

/// A register's number, and 0 for its low half or 1 for its high.
type Half = (usize, usize);

/// A predicate's name, how often it has been written, and whether it is negated.
type Guard<'a> = (&'a str, usize, bool);

#[derive(Clone, Copy)]
struct Content<'a> {
    node: Node,
    /// What it holds for certain under a guard.
    guarded: Option<(Guard<'a>, Node)>,
}

#[derive(Default)]
struct Tracer<'a> {
    flow: Flow,
    steps: Vec<Step<'a>>,
    /// The operands of each step.
    nodes: Vec<Vec<Node>>,
    /// What each basic block leaves in the halves that it touches. The last is being traced.
    basic_blocks: Vec<HashMap<Half, Content<'a>>>,
    /// The nodes for what a half holds as a basic block starts, which are yet to be joined to its predecessors.
    unjoined: Vec<(usize, Half, Node)>,
    predicate_writes: HashMap<&'a str, usize>,
    guard: Option<Guard<'a>>,
}

/// What each step reads.
pub(super) struct Trace {
    flow: Flow,
    nodes: Vec<Vec<Node>>,
}

impl Trace {
    /// The sources of all of a step's operands, even if it is no arithmetic.
    pub fn all_sources(&self, step: usize) -> Sources {
        self.nodes[step].iter().flat_map(|&node| self.flow.sources(node, F32)).collect()
    }
}

pub(super) fn steps<'a>(sections: &[Section<'a>]) -> Result<(Vec<Step<'a>>, Trace)> {
    let mut tracer = Tracer::default();
    sections.iter().try_for_each(|section| tracer.section(section))?;
    let Tracer { flow, mut steps, nodes, .. } = tracer;
    let mut traced = HashMap::new();
    for (step, nodes) in steps.iter_mut().zip(&nodes).filter(|(step, _)| step.work != Work::Other) {
        let lane = if let Work::Arithmetic(_, lane) = step.work { lane } else { F32 };
        let sources =
            |&node| traced.entry((node, lane)).or_insert_with(|| flow.sources(node, lane)).clone();
        step.operands = nodes.iter().map(sources).collect();
        drop_factor_of_one(step);
    }
    Ok((steps, Trace { flow, nodes }))
}

/// An instruction has room for one literal, so a sum with a constant may have its factor of 1 in a register.
fn drop_factor_of_one(step: &mut Step) {
    let Work::Arithmetic(Shape::Fma, lane @ (F16 | Bf16)) = step.work else { return };
    let one = Source::Constant(power_of_two(lane, 0));
    if let Some(index) = step.operands[..2]
        .iter()
        .position(|factor| matches!(factor[..], [(only, _)] if only == one))
    {
        let (_, signs) = step.operands.remove(index)[0];
        step.operands[0] = times(&step.operands[0], signs);
        step.work = Work::Arithmetic(Shape::Sum, lane);
    }
}

/// The first instruction of each basic block, and the basic blocks that lead to it.
fn basic_blocks(section: &Section) -> Result<Vec<(usize, Vec<usize>)>> {
    let code = &section.instructions;
    let labels: HashMap<_, _> = section.labels.iter().copied().collect();
    let ends_basic_block =
        |each: &MachineInstruction| !each.falls_through() || each.targets().next().is_some();
    let after_jumps = (1..code.len()).filter(|&index| ends_basic_block(&code[index - 1]));
    let mut starts: Vec<_> =
        labels.values().copied().chain(after_jumps).chain([0, code.len()]).collect();
    starts.sort_unstable();
    starts.dedup();

    let mut predecessors = vec![Vec::new(); starts.len()];
    for (bb, &end) in starts[1..].iter().enumerate() {
        let last = &code[end - 1];
        if last.falls_through() {
            predecessors[bb + 1].push(bb);
        }
        for label in last.targets() {
            let start = labels
                .get(label)
                .ok_or_else(|| not_understood(format!("it lacks the label {label:.80}")))?;
            predecessors[starts.partition_point(|other| other < start)].push(bb);
        }
    }
    Ok(starts.into_iter().zip(predecessors).collect())
}

impl<'a> Tracer<'a> {
    fn section(&mut self, section: &Section<'a>) -> Result<()> {
        let basic_blocks = basic_blocks(section)?;
        self.basic_blocks.clear();
        for pair in basic_blocks.windows(2) {
            self.basic_blocks.push(HashMap::new());
            section.instructions[pair[0].0..pair[1].0]
                .iter()
                .for_each(|each| self.instruction(each));
        }
        while let Some((bb, half, node)) = self.unjoined.pop() {
            let predecessors = &basic_blocks[bb].1;
            if predecessors.is_empty() {
                let parameter = self.flow.add(Some(Source::Parameter(4 * half.0 as u32)));
                self.flow.join(node, parameter, Signs::PLUS);
            }
            for &from in predecessors {
                let left = self.content(from, half).node;
                self.flow.join(node, left, Signs::PLUS);
            }
        }
        Ok(())
    }

    fn content(&mut self, bb: usize, half: Half) -> Content<'a> {
        *self.basic_blocks[bb].entry(half).or_insert_with(|| {
            let node = self.flow.add(None);
            self.unjoined.push((bb, half, node));
            Content { node, guarded: None }
        })
    }

    /// One lane of an operand. An f64 is read in its second register, at an `offset` of 1.
    fn read(&mut self, operand: MachineOperand, offset: usize, lane: usize) -> Node {
        let half = operand.halves[lane];
        let node = match operand.location {
            Location::Register(number) => match self
                .content(self.basic_blocks.len() - 1, (number + offset, half))
            {
                Content { guarded: Some((guard, node)), .. } if Some(guard) == self.guard => node,
                content => content.node,
            },
            Location::Immediate(word) => {
                self.flow.add(Some(Source::Constant(word << (16 * (1 - half)))))
            }
            Location::Parameter(address) => {
                self.flow.add(Some(Source::Parameter(address.wrapping_add(4 * offset as u32))))
            }
            Location::Elsewhere => self.flow.add(Some(Source::Unknown)),
        };
        match (operand.absolute, operand.negated[lane]) {
            (true, _) => self.flow.any_of(&[(node, Signs::EITHER)]),
            (false, true) => self.flow.any_of(&[(node, Signs::MINUS)]),
            (false, false) => node,
        }
    }

    fn write(&mut self, half: Half, node: Node) {
        let bb = self.basic_blocks.len() - 1;
        let mut content = Content { node, guarded: None };
        if let Some(guard @ (name, writes, is_negated)) = self.guard {
            let otherwise = match self.content(bb, half) {
                Content { guarded: Some((other, node)), .. }
                    if other == (name, writes, !is_negated) =>
                {
                    node
                }
                earlier => earlier.node,
            };
            let either = self.flow.any_of(&[(node, Signs::PLUS), (otherwise, Signs::PLUS)]);
            content = Content { node: either, guarded: Some((guard, node)) };
        }
        self.basic_blocks[bb].insert(half, content);
    }

    fn step(
        &mut self,
        line: Option<u32>,
        work: Work<'a>,
        operands: Vec<Node>,
        lane: usize,
    ) -> Node {
        let index = self.steps.len();
        self.steps.push(Step { line, work, operands: Vec::new(), first_lane: index - lane });
        self.nodes.push(operands);
        self.flow.add(Some(Source::Result(index)))
    }

    fn instruction(&mut self, instruction: &MachineInstruction<'a>) {
        self.guard = instruction.guard.map(|guard| {
            let name = guard.trim_start_matches('!');
            (name, self.predicate_writes.get(name).copied().unwrap_or(0), name != guard)
        });
        let (first, count) = destination(instruction).unwrap_or_default();
        let moved: Option<Vec<_>> =
            (0..count.max(1)).map(|offset| self.moved(instruction, offset)).collect();
        let results = match (arithmetic(instruction), moved) {
            (Some((shape, lane)), _) => vec![self.compute(instruction, shape, lane); count],
            (_, Some(moved)) => moved,
            _ if is_narrowing(instruction) => vec![self.narrow(instruction); count],
            _ => vec![self.opaque(instruction); count],
        };
        for (register, [low, high]) in (first..).zip(results) {
            self.write((register, 0), low);
            self.write((register, 1), high);
        }
        if instruction.mnemonic == "R2P" {
            self.basic_blocks
                .iter_mut()
                .last()
                .into_iter()
                .flatten()
                .for_each(|(_, each)| each.guarded = None);
        }
        // A predicate that is written stands among the first three operands.
        for &name in instruction.operands.iter().take(3).filter(|name| name.contains('P')) {
            *self.predicate_writes.entry(name).or_default() += 1;
        }
    }

    fn opaque(&mut self, instruction: &MachineInstruction<'a>) -> [Node; 2] {
        let read = operands(instruction.operands.get(1..).unwrap_or_default(), F32);
        if let ("MUFU", Some(function), &[operand]) =
            (instruction.mnemonic, instruction.modifiers().next(), &read[..])
        {
            let node = self.read(operand, 0, 1);
            return [self.step(instruction.line, Work::Unit(function), vec![node], 0); 2];
        }
        let registers = if instruction.mnemonic.starts_with("ST") { width(instruction) } else { 1 };
        let (lanes, mut nodes) = (if instruction.has("U16") { 1 } else { 2 }, Vec::new());
        for operand in
            read.into_iter().filter(|operand| matches!(operand.location, Location::Register(_)))
        {
            nodes.extend(
                (0..registers * lanes)
                    .map(|index| self.read(operand, index / lanes, index % lanes)),
            );
        }
        [self.step(instruction.line, Work::Other, nodes, 0); 2]
    }

    /// The two halves of the register at an `offset` among those that an instruction writes, if it only moves or selects them.
    fn moved(&mut self, instruction: &MachineInstruction, offset: usize) -> Option<[Node; 2]> {
        let operands = operands(&instruction.operands, F32);
        let zero = Location::Immediate(0);
        let choices = match (instruction.mnemonic, operands.get(1..)?) {
            ("LDC" | "ULDC" | "LDCU", &[x]) if matches!(x.location, Location::Parameter(_)) => {
                vec![x]
            }
            ("CS2R", &[x]) if x.location == zero => vec![x],
            _ if instruction.has("WIDE") || instruction.has("X") => return None,
            ("MOV" | "UMOV" | "R2UR", &[x]) => vec![x],
            ("IMAD", &[a, b, x]) if [a.location, b.location] == [zero; 2] && !x.negated[0] => {
                vec![x]
            }
            ("SEL" | "USEL" | "FSEL", &[x, y]) => vec![x, y],
            ("PRMT" | "UPRMT", &[x, selector, y]) if instruction.modifiers().all(str::is_empty) => {
                return self.permuted([x, y], selector.literal(F32)?);
            }
            _ => return None,
        };
        Some([0, 1].map(|lane| {
            let inputs: Vec<_> =
                choices.iter().map(|&x| (self.read(x, offset, lane), Signs::PLUS)).collect();
            self.flow.any_of(&inputs)
        }))
    }

    /// Each byte of PRMT's selector names two of the eight bytes in `words`.
    fn permuted(&mut self, words: [MachineOperand; 2], selector: u32) -> Option<[Node; 2]> {
        let whole_half = |byte| [0x10, 0x32, 0x54, 0x76].iter().position(|&pair| pair == byte);
        let halves = [whole_half(selector & 0xff)?, whole_half(selector >> 8 & 0xff)?];
        Some(halves.map(|half| self.read(words[half / 2], 0, half % 2)))
    }

    /// F2FP converts its first operand into the high half, and its second into the low.
    fn narrow(&mut self, instruction: &MachineInstruction<'a>) -> [Node; 2] {
        let [_, high, low] = operands(&instruction.operands, F32)[..] else {
            return self.opaque(instruction);
        };
        [(low, 0), (high, 1)].map(|(operand, lane)| {
            let node = self.read(operand, 0, 1);
            self.step(instruction.line, Work::Arithmetic(Shape::Narrowing, F32), vec![node], lane)
        })
    }

    fn compute(
        &mut self,
        instruction: &MachineInstruction<'a>,
        shape: Shape,
        ty: Type,
    ) -> [Node; 2] {
        let all = operands(&instruction.operands, ty);
        let count = if shape == Shape::Fma { 3 } else { 2 };
        let Some(first) = all.len().checked_sub(count) else { return self.opaque(instruction) };
        let (shape, operands) = simplified(shape, ty, instruction.has("SAT"), all[first..].into());
        let mut in_lane = |lane: usize, index: usize| {
            let nodes: Vec<_> =
                operands.iter().map(|&x| self.read(x, usize::from(ty == F64), lane)).collect();
            match nodes[..] {
                [moved] => moved,
                _ => self.step(instruction.line, Work::Arithmetic(shape, ty), nodes, index),
            }
        };
        if ty.bits() == 16 { [in_lane(0, 0), in_lane(1, 1)] } else { [in_lane(1, 0); 2] }
    }
}

fn is_narrowing(instruction: &MachineInstruction) -> bool {
    instruction.mnemonic == "F2FP" && instruction.has("PACK_AB") && !instruction.has("TF32")
}

fn arithmetic(instruction: &MachineInstruction) -> Option<(Shape, Type)> {
    let mnemonic = instruction.mnemonic.trim_start_matches('U').trim_end_matches("32I");
    let (letter, name) = mnemonic.trim_end_matches(['_', '2']).split_at_checked(1)?;
    let is_packed = mnemonic.contains('2');
    let ty = match (letter, is_packed) {
        ("F", false) => F32,
        ("D", false) => F64,
        // With `.F32` it is a conversion.
        ("H", true) if instruction.has("F32") => return None,
        ("H", true) if instruction.has("BF16_V2") => Bf16,
        ("H", true) => F16,
        _ => return None,
    };
    let scales = [("D8", -3), ("D4", -2), ("D2", -1), ("M2", 1), ("M4", 2), ("M8", 3)];
    let scale =
        scales.into_iter().find(|(name, _)| instruction.has(name)).map_or(0, |(_, scale)| scale);
    let shape = match name {
        "ADD" => Shape::Sum,
        "MUL" => Shape::Product(scale),
        "FMA" => Shape::Fma,
        "SETP" | "SET" | "MNMX" => Shape::Comparison,
        _ => return None,
    };
    Some((shape, ty))
}

/// The assembler also writes sums, products and moves as longer instructions, with 1 as a factor or -0 as
/// a term. A move is left with one operand.
fn simplified(
    shape: Shape,
    ty: Type,
    saturates: bool,
    mut operands: Vec<MachineOperand>,
) -> (Shape, Vec<MachineOperand>) {
    let in_both_lanes = |word: u32| Some(if ty.bits() == 16 { word | word >> 16 } else { word });
    let is = |operand: MachineOperand, word: u32| operand.literal(ty) == in_both_lanes(word);
    let (one, minus_zero) = (power_of_two(ty, 0), 1 << 31);
    let is_nothing = |term| is(term, minus_zero) || saturates && is(term, 0);
    let (shorter, dropped) = match (shape, &operands[..]) {
        (Shape::Fma, &[a, b, c]) if is(a, minus_zero) && is(b, 0) => return (Shape::Sum, vec![c]),
        (Shape::Fma, &[_, _, c]) if is_nothing(c) => (Shape::Product(0), 2),
        (Shape::Fma, &[_, b, _]) if is(b, one) => (Shape::Sum, 1),
        (Shape::Product(0), &[_, b]) if is(b, one) => (shape, 1),
        (Shape::Sum, &[_, b]) if is_nothing(b) => (shape, 1),
        (Shape::Sum, &[a, _]) if is_nothing(a) => (shape, 0),
        _ => return (shape, operands),
    };
    operands.remove(dropped);
    simplified(shorter, ty, saturates, operands)
}
