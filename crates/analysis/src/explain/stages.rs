//! The steps of a trace, in words and as named values.

use mufu::Format;
use mufu::arithmetic::{Rounding, Subnormals};
use mufu::interpolator::Interpolator;
use mufu::rom::{Row, Table};
use mufu::trace::{Condition, Instruction, Step, Trace};
use mufu::unit::{Evaluation, Function, Lookup};
use mufu_formula::{table_point, table_value};
use mufu_numbers::{Shown, decimal, significant};
use serde::Serialize;
use serde_json::{Value, json};

use super::steps::{exact_arithmetic, half_format, inner_format, position, precedes_unit};

pub(super) const INSTRUCTION: &str = "instruction";

/// One thing that happened.
#[derive(Clone, Debug, Serialize)]
pub struct Stage {
    /// What kind of thing: `pre-scale`, `reduction`, `row`, `sum`, `pack` and so on.
    pub stage: &'static str,
    pub text: String,
    /// The numbers in `text`, by name.
    #[serde(flatten)]
    pub values: Value,
}

fn stage(stage: &'static str, text: String, values: Value) -> Stage {
    Stage { stage, text, values }
}

/// A step's instruction of PTX, and then the stages of the unit, as far as it has those.
pub(super) fn of_step(step: &mufu_function::Step) -> Vec<Stage> {
    let inner = step.unit.iter().flat_map(|unit| stages(unit.format, &unit.trace));
    step.instruction.iter().map(instruction).chain(inner).collect()
}

fn instruction(
    mufu_function::Instruction { line, opcode, operands, results }: &mufu_function::Instruction,
) -> Stage {
    let list = |values: &[Shown], show: fn(Shown) -> String| {
        values.iter().copied().map(show).collect::<Vec<_>>().join(", ")
    };
    let (read, written) = (list(operands, Shown::decimal), list(results, |y| y.to_string()));
    let text = match (opcode.as_str(), written.is_empty()) {
        ("bra", _) => format!("bra: {}", if read == "0" { "not taken" } else { "taken" }),
        (_, true) => format!("{opcode} {read}"),
        (_, false) => format!("{opcode} {read} → {written}"),
    };
    stage(
        INSTRUCTION,
        text,
        json!({"line": line, "instruction": opcode, "operands": operands, "results": results}),
    )
}

fn stages(format: Format, trace: &Trace) -> Vec<Stage> {
    let shown = |word| Shown::word(inner_format(format), word);
    let mut stages = Vec::new();
    for (index, step) in trace.steps().enumerate() {
        let (x, result) = (shown(step.operands()[0].bits), shown(step.result));
        let before_unit = precedes_unit(trace, index);
        stages.extend(match step.instruction {
            Instruction::Unit(function, Evaluation::Special(special)) => {
                let text = format!("{} of {x}: {}, so {result}", function.name(), special.rule);
                let values =
                    json!({"instruction": function.name(), "operand": x, "result": result});
                vec![stage("special case", text, values)]
            }
            Instruction::Unit(
                function,
                Evaluation::Interpolated { lookup, coefficients, sum, .. },
            ) => {
                let mut stages = vec![reduction(function, x, lookup)];
                stages.extend(interpolation(lookup, coefficients, sum));
                stages.push(pack(lookup, result));
                stages
            }
            Instruction::Mul(rounding, subnormals) => {
                let name = if before_unit { "pre-scale" } else { "multiply" };
                vec![arithmetic(name, "FMUL", step, &[" · "], (rounding, subnormals))]
            }
            Instruction::Add(subnormals) => {
                vec![arithmetic("add", "FADD", step, &[" + "], (Rounding::Nearest, subnormals))]
            }
            Instruction::Fma(subnormals) => {
                let mode = (Rounding::Nearest, subnormals);
                vec![arithmetic("multiply-add", "FFMA", step, &[" · ", " + "], mode)]
            }
            Instruction::Test(condition) => vec![range_check(condition, x, step.result != 0)],
            Instruction::Widen(half, part) => {
                let from =
                    Shown::word(half_format(half), step.operands()[0].bits >> (16 * part) & 0xffff);
                let text = format!("the {} {from} is the f32 {}", from.ty, result.hex());
                vec![stage("widen", text, json!({"operand": from, "result": result}))]
            }
            Instruction::Narrow(half) => {
                let to = Shown::word(half_format(half), step.result);
                vec![stage(
                    "narrow",
                    format!("truncated to the {} {to}", to.ty),
                    json!({"result": to}),
                )]
            }
            Instruction::Join => {
                let both = Shown::word(format, step.result);
                vec![stage("join", format!("the two halves make {both}"), json!({"result": both}))]
            }
        });
    }
    stages
}

fn range_check(condition: Condition, x: Shown, holds: bool) -> Stage {
    let test = match condition {
        Condition::Tiny => "below 2^-126 in size",
        Condition::Huge => "above 2^126 in size",
        Condition::BelowMinus126 => "below -126",
    };
    let text = match holds {
        true => format!("{} is {test}, so it is scaled into the unit's range", x.decimal()),
        false => format!("{} is not {test}, so it needs no scaling", x.decimal()),
    };
    stage("range check", text, json!({"operand": x, "holds": holds}))
}

fn arithmetic(
    name: &'static str,
    mnemonic: &str,
    step: &Step,
    signs: &[&str],
    (rounding, subnormals): (Rounding, Subnormals),
) -> Stage {
    let operands: Vec<_> =
        step.operands().iter().map(|x| Shown::word(Format::F32, x.bits)).collect();
    let result = Shown::word(Format::F32, step.result);
    let ftz = if subnormals == Subnormals::Flush { ".FTZ" } else { "" };
    let (rz, rounded) = match rounding {
        Rounding::Nearest => ("", "rounded"),
        Rounding::TowardZero => (".RZ", "truncated"),
    };
    let instruction = format!("{mnemonic}{ftz}{rz}");
    let terms = operands.iter().zip(signs.iter().chain([&""]));
    let formula: String = terms.map(|(operand, sign)| operand.decimal() + sign).collect();
    let exact = exact_arithmetic(
        step.instruction,
        &operands.iter().map(|x| x.value(0)).collect::<Vec<_>>(),
    );
    let text = match exact == result.value(0) || exact.is_nan() {
        true => format!("{instruction}: {formula} = {result}"),
        false => {
            format!("{instruction}: {formula} = {}, {rounded} to {result}", significant(exact, 12))
        }
    };
    stage(name, text, json!({"instruction": instruction, "operands": operands, "result": result}))
}

fn reduction(function: Function, x: Shown, lookup: Lookup) -> Stage {
    let Lookup { table, row, negative, exponent, .. } = lookup;
    let (argument, meaning) = table_point(table, row, position(lookup));
    let sign = if negative { "-" } else { "" };
    let form = match (table, exponent) {
        (_, 0) => format!("{sign}{}", meaning.formula()),
        (Table::Lg2, _) => format!("{exponent} + {}", meaning.formula()),
        _ => format!("{sign}2^{exponent} · {}", meaning.formula()),
    };
    let grain = match table {
        Table::Sin if argument == 0.0 => {
            "; the angle keeps only whole units of 2^-25 turn (1.87e-7 radians), and none is left"
        }
        Table::Sin => ", in whole units of 2^-25 turn",
        Table::Ex2 => ", in whole units of 2^-23",
        _ => "",
    };
    let text = format!(
        "{} of {} is {form} at x = {}{grain}",
        function.name(),
        x.decimal(),
        significant(argument, 10)
    );
    let values = json!({
        "instruction": function.name(), "operand": x, "argument": argument,
        "negative": negative, "exponent": exponent,
    });
    stage("reduction", text, values)
}

fn interpolation(lookup: Lookup, Row { a0, a1, a2 }: Row, sum: i64) -> [Stage; 5] {
    let Lookup { table, row, offset, .. } = lookup;
    let square = Interpolator::SILICON.square(offset);
    let full_square = significant(f64::from(offset).powi(2) / f64::from(1 << 19), 7);
    let [from, to] = [0.0, 1.0].map(|u| decimal(table_point(table, row, u).0));
    let value = sum as f64 / (1_u64 << table.scale()) as f64;
    let ideal = table_value(table, row, position(lookup));
    [
        stage(
            "row",
            format!("{row} of the {table} table, for x from {from} to {to}"),
            json!({"table": table.name(), "row": row}),
        ),
        stage("offset", format!("k = {offset}, of 2^17"), json!({"offset": offset})),
        stage(
            "coefficients",
            format!("a0 = {a0}, a1 = {a1}, a2 = {a2}"),
            json!({"a0": a0, "a1": a1, "a2": a2}),
        ),
        stage(
            "square",
            format!("{square}, where k²/2^19 is {full_square}"),
            json!({"square": square}),
        ),
        stage(
            "sum",
            format!(
                "a0 + a1·k + a2·square = {sum}; over 2^{} that is {}, where the function is {}",
                table.scale(),
                significant(value, 11),
                significant(ideal, 11)
            ),
            json!({"sum": sum, "scale": table.scale(), "value": value, "ideal": ideal}),
        ),
    ]
}

fn pack(lookup: Lookup, result: Shown) -> Stage {
    let value = result.value(0);
    let how = match lookup.table {
        Table::Rcp | Table::Ex2 if value == 0.0 => "below the normal range, so flushed to",
        _ if value.is_infinite() => "beyond the range, so",
        _ => "with its sign and exponent, truncated to",
    };
    stage("pack", format!("{how} {result}"), json!({"result": result}))
}
