//! A sum takes in a product, and the two become one FMA.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::judge::Judge;
use super::places::Rule;
use super::predict_fusion::{FUSION_WORDING, ORDER_WORDING, Product, predict, products};
use super::products::{Fusion, Repeat, is_free_sum};
use super::repeat::compute_again;
use super::split::Splitter;
use crate::form::op::{FloatOp, Mode, Op};
use crate::form::program::{Instruction, Operand, Position, Routine, Value};
use crate::form::uses::Uses;

pub(super) fn products_into_sums(routine: &mut Routine, judge: &mut Judge) {
    let uses = Uses::of(routine);
    let products = products(routine, &uses);
    let fusions = match judge.predicts() {
        true => predict(routine, &products, judge),
        false => decided(routine, &uses, &products, judge),
    };
    let as_written =
        |repeat: Repeat| Some((routine.at(uses.writer[repeat.values[0]]?).clone(), repeat));
    let repeats: Vec<_> = judge.repeats().into_iter().filter_map(as_written).collect();
    let mut splitter = Splitter::new(routine, &uses);
    for (position, fusion) in fusions {
        let sum = splitter.routine.at(position).clone();
        let Some(Op::Float(op, ty, mode)) = sum.op() else { unreachable!("a sum is of floats") };
        let Some([a, b]) = splitter.factors(sum.operands[fusion.side], ty, &fusion.products) else {
            judge.leave_open(Rule::Unexplained, sum.line);
            continue;
        };
        let mut steps = Vec::new();
        let mut signed = |side: usize, x: Operand| {
            if op == FloatOp::Add || side == 0 {
                return x;
            }
            let result = splitter.routine.new_value(ty);
            steps.push(Instruction::compute(
                Op::Float(FloatOp::Neg, ty, Mode::PLAIN),
                &[x],
                result,
                sum.line,
            ));
            Operand::Value(result)
        };
        let other = 1 - fusion.side;
        let operands = [signed(fusion.side, a), b, signed(other, sum.operands[other])];
        let fma = Op::Float(FloatOp::Fma, ty, Mode { rounding: Mode::NEAREST.rounding, ..mode });
        steps.push(Instruction::compute(fma, &operands, sum.results[0], sum.line));
        splitter.replace(position, steps);
    }
    splitter.finish();
    repeats.into_iter().for_each(|(sum, repeat)| compute_again(routine, sum, &repeat));
}

/// What each sum takes in by the assembler's decisions, but for the places that the reading reverses.
fn decided(
    routine: &Routine,
    uses: &Uses,
    products: &[Product],
    judge: &mut Judge,
) -> BTreeMap<Position, Fusion> {
    let sums = routine.instructions().filter(|(_, instruction)| is_free_sum(instruction));
    let mut fusions: BTreeMap<_, _> =
        sums.filter_map(|(position, sum)| Some((position, judge.fusion(routine, sum)?))).collect();

    let fused: HashSet<Value> =
        fusions.values().flat_map(|fusion| fusion.products.clone()).collect();
    let stays_fused = |judge: &mut Judge, product: Value| {
        let line = uses.writer[product].map_or(0, |position| routine.at(position).line);
        judge.place(Rule::Fusion, line, fused.contains(&product), FUSION_WORDING)
    };
    let mut sides = HashMap::<_, [Option<Value>; 2]>::new();
    for Product { position, terms, .. } in products {
        let product = routine.at(*position).results[0];
        let is_made_to_fuse = stays_fused(judge, product) && !fused.contains(&product);
        for term in terms {
            sides.entry(term.sum).or_default()[term.side] = Some(product);
            if is_made_to_fuse {
                fusions.insert(term.sum, Fusion { side: term.side, products: vec![product] });
            }
        }
    }
    fusions.retain(|&sum, fusion| {
        fusion.products.retain(|&product| stays_fused(judge, product));
        if let (Some(&[Some(first), Some(second)]), false) =
            (sides.get(&sum), fusion.products.is_empty())
        {
            let takes_first =
                judge.place(Rule::Order, routine.at(sum).line, fusion.side == 0, ORDER_WORDING);
            *fusion = Fusion {
                side: usize::from(!takes_first),
                products: vec![if takes_first { first } else { second }],
            };
        }
        !fusion.products.is_empty()
    });
    fusions
}
