//! A program written against the first release. Each match and each pattern here is exhaustive, so
//! it stops compiling if a variant or a field is added.

use mufu::arithmetic::{self, Rounding, Subnormals};
use mufu::format::{HALF_NAN, Layout, NAN};
use mufu::interpolator::Interpolator;
use mufu::rom::{self, Grid, RomError, RomFault, Row, Table, TanhBinade};
use mufu::trace::{Condition, Instruction, Source, Step, Trace, Value};
use mufu::unit::{self, Evaluation, Function, Half, Lookup, Reduced, Special};
use mufu::{
    Backend, BackendError, Element, Format, Gpu, Layer, MAX_OPERANDS, MAX_RESULTS, MapError,
    Meaning, Operation, Rom, Simulator, UnknownOperation, cuda, ptx, sass, tables,
};

fn kinds_of(op: &Operation) -> [usize; 4] {
    use Meaning::*;
    let size = match op.format {
        Format::F16 | Format::Bf16 => 2,
        Format::F32 | Format::F16x2 | Format::Bf16x2 => 4,
        Format::F64 => 8,
    };
    let operands = match op.meanings[0] {
        Sin | Cos | SinTurns | CosTurns | Tan | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10 => 1,
        Reciprocal | ReciprocalSqrt | Sqrt => 1,
        Power | Divide | Multiply | Add => 2,
        MultiplyAdd => 3,
    };
    let by_layer = match op.layer {
        Layer::Sass => 0,
        Layer::Ptx => 1,
        Layer::Cuda => 2,
    };
    let by_gpu = match op.gpu {
        Gpu::PtxInTurns(_) | Gpu::BeforeVolta => 0,
        Gpu::Ptx { since: _ } => 1,
        Gpu::Intrinsic { since: _ } => 2,
    };
    [size, operands, by_layer, by_gpu]
}

#[test]
fn the_catalog() {
    for op in mufu::operations() {
        let [size, operands, by_layer, by_gpu] = kinds_of(op);
        assert_eq!((size, operands, by_layer), (op.format.size(), op.operands.len(), by_gpu));
    }
    let op: &'static Operation = mufu::find("sin").unwrap();
    let texts: [&'static str; 5] = [op.name, op.function, op.sass, op.aliases[0], op.results[0]];
    assert_eq!(texts, ["sin.approx.f32", "sin_approx_f32", "FMUL.RZ; MUFU.SIN", "sin", "y"]);
    assert_eq!(
        [op.layer.name(), op.format.name(), op.meanings[0].formula()],
        ["ptx", "f32", "sin(x)"]
    );
    assert!(op.checked_on_a_card() && !op.summary.is_empty());
    assert!(mufu::find("__tanf").unwrap().same_results_as(mufu::find("__tanf.ftz").unwrap()));
    let unknown: UnknownOperation = mufu::find("sinn").unwrap_err();
    assert!(unknown.to_string().contains("sin"));
    let stored =
        [tables::ROM_CSV, tables::DIGESTS_JSON, tables::SPEC_TOML, tables::ADJUSTMENTS_TOML];
    assert!(stored.iter().all(|text| text.contains("sin")));
}

#[test]
fn values_and_slices() {
    assert_eq!(cuda::fast_sincosf(1.0).0.to_word(), 0x3f57_6aa3);
    assert_eq!((ptx::ex2_approx_f16(0x3c00), sass::sin(0.0)), (0x4000, 0.0));
    assert_eq!((Half::F16.narrow(NAN), Half::Bf16.widen(0x3f80)), (HALF_NAN, Layout::F32.one()));
    assert_eq!(arithmetic::mul(1, 1, Rounding::Nearest, Subnormals::Keep), 0);

    let div = mufu::find("div.full.f32").unwrap();
    let (mut a, b, mut y) = ([4.6875_f32], [0.9375], [0.0]);
    div.map(&[&a, &b], &mut [&mut y]).unwrap();
    let simulator = Simulator { rom: Rom::silicon(), backend: Backend::SCALAR };
    simulator.map_in_place(div, &mut a, &[&b]).unwrap();
    assert_eq!((a, y), ([5.000_000_5], [5.000_000_5]));
    assert_eq!(div.map_in_place(&mut a, &[]), Err(MapError::Operands(2)));
    let words: [u32; MAX_RESULTS] = simulator.evaluate(div, [0x3f80_0000; MAX_OPERANDS]);
    assert_eq!((f32::from_word(words[0]), MAX_OPERANDS, MAX_RESULTS), (1.0, 3, 2));
    match "none".parse::<Backend>().unwrap_err() {
        BackendError::Unknown => {
            assert_eq!(Backend::available().next_back(), Some(Backend::best()))
        }
        BackendError::Unsupported(name) => panic!("{name}"),
    }
}

fn mnemonic(instruction: Instruction) -> &'static str {
    use Function::*;
    match instruction {
        Instruction::Unit(Rcp | Rsq | Sqrt | Ex2 | Lg2 | Sin | Cos | Tanh, _) => "MUFU",
        Instruction::Unit(Rcp64H | Rsq64H | RroSin | RroCos, _) => "MUFU",
        Instruction::Mul(Rounding::Nearest | Rounding::TowardZero, _) => "FMUL",
        Instruction::Add(Subnormals::Keep | Subnormals::Flush) => "FADD",
        Instruction::Fma(_) => "FFMA",
        Instruction::Test(Condition::Tiny | Condition::Huge | Condition::BelowMinus126) => "FSETP",
        Instruction::Widen(Half::F16 | Half::Bf16, _) | Instruction::Narrow(_) => "F2F",
        Instruction::Join => "PRMT",
    }
}

#[test]
fn traces_and_the_datapath() {
    let trace: Trace = Simulator::default().trace(mufu::find("sin").unwrap(), [0x3f80_0000; 3]);
    let steps: Vec<&Step> = trace.steps().collect();
    assert_eq!(
        steps.iter().map(|step| mnemonic(step.instruction)).collect::<Vec<_>>(),
        ["FMUL", "MUFU"]
    );
    let Value { bits: turns, source } = steps[1].operands()[0];
    match source {
        Source::Step(index) => assert_eq!(steps[index].result, unit::RADIANS_TO_TURNS),
        Source::Operand(_) | Source::Constant => panic!("{source:?}"),
    }
    match unit::evaluate(Rom::silicon(), Function::Sin, turns) {
        Evaluation::Interpolated { lookup, coefficients, sum, result } => {
            let Lookup { table, row, offset, negative, exponent } = lookup;
            assert_eq!((table, row, negative, exponent), (Table::Sin, 40, false, 0));
            assert_eq!(Interpolator::SILICON.sum(coefficients, offset), sum);
            assert_eq!(unit::pack(Layout { fraction_bits: 23 }, lookup, sum), result);
            assert_eq!(trace.results()[0].bits, result);
        }
        Evaluation::Special(special) => panic!("{special:?}"),
    }
    match unit::reduce(Function::Rcp, NAN) {
        Reduced::Special(Special { result, rule: _ }) => assert_eq!(result, NAN),
        Reduced::Lookup(lookup) => panic!("{lookup:?}"),
    }
}

#[test]
fn the_rom() {
    let rows = |table| match table {
        Table::Rcp | Table::Rsq | Table::Sqrt => 128,
        Table::Ex2 | Table::Lg2 | Table::Sin => 64,
        Table::Tanh => 51,
    };
    assert_eq!(Table::ALL.map(rows), Table::ALL.map(Table::rows));
    assert_eq!(
        (rom::ROWS, rom::TANH_MIN_EXPONENT, Table::named("SIN")),
        (627, -8, Some(Table::Sin))
    );
    assert_eq!(Table::Sqrt.grid(64), Grid { bits: [26, 16, 10], shifts: [15, 1, 1], bias: 0x7fff });
    let last = TanhBinade { first_row: 43, index_bits: 3, shift: 2 };
    assert_eq!(rom::TANH_BINADES[rom::tanh_binade_of(50)], last);
    let error = Rom::silicon().with_table(Table::Sin, &[Row { a0: 0, a1: 0, a2: 0 }]).unwrap_err();
    assert_eq!(error, RomError { table: Table::Sin, row: 1, fault: RomFault::Missing });
}
