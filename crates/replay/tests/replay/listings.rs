//! Reading a listing of machine code. The listings here are written for the test, in nvdisasm's form.

use mufu::Simulator;
use mufu_replay::{Assembler, Entry, Error, ErrorKind, Function, Inquiry, Options};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{FIRST_LINE, map, module};

/// Each instruction is `N: TEXT`, where N counts the lines of the body from 0. The operand is in R4.
fn listing(code: &str) -> String {
    let line = |text: &str| match text.trim().split_once(": ") {
        Some((line, instruction)) => {
            let line = FIRST_LINE + line.parse::<u32>().unwrap();
            format!("\t//## File \".nv_debug_ptx_txt\", line {line}\n  /*0000*/  {instruction} ;\n")
        }
        None => format!("{}\n", text.trim()),
    };
    let code: String = code.lines().map(line).collect();
    format!(
        "\t.section\t.text.f,\"ax\",@progbits\n  .size f,(.L_end - f)\nf:\n{code}  /*0000*/  RET.ABS.NODEC R20 0x0 ;\n.L_end:\n"
    )
}

/// The body leaves its result in `%f0`.
fn read(body: &str, listing: &str, reading: &str) -> Result<Function, Error> {
    let ptx = module("", &format!("{body} mov.b32 %r0, %f0;"));
    let assembler =
        Assembler { version: "0.0".into(), target: "sm_90".into(), options: String::new() };
    let comment = Inquiry::new(&ptx, Entry::Function(None))?.answer(&assembler, Some(listing))?;
    let mut options = Options::default();
    options.reading = reading.parse()?;
    Function::load(&format!("{ptx}\n{comment}"), &options)
}

fn inputs() -> impl Iterator<Item = f32> {
    (1..200).map(|i| i as f32 / 37.0).chain([3e38])
}

fn results(function: &Function) -> Vec<u32> {
    map(function, Simulator::default(), &Vec::from_iter(inputs().map(f32::to_bits))).unwrap()
}

fn open_places(function: &Function) -> Vec<String> {
    function.assembly().open.iter().map(|place| place.name.to_string()).collect()
}

type Arithmetic = fn(f32) -> f32;

/// Each of the listings must give its own function's results, with no open place.
#[track_caller]
fn check(body: &str, cases: &[(&str, Arithmetic)]) {
    let expected = |f: fn(f32) -> f32| Vec::from_iter(inputs().map(f));
    for (index, &(code, own)) in cases.iter().enumerate() {
        let function = read(body, &listing(code), "").unwrap();
        assert_eq!(open_places(&function), [""; 0], "{code}");
        let ours = Vec::from_iter(results(&function).into_iter().map(f32::from_bits));
        assert_eq!(format!("{ours:?}"), format!("{:?}", expected(own)), "{code}");
        let is_alike =
            |&(_, other): &(_, _)| format!("{:?}", expected(other)) == format!("{ours:?}");
        assert!(!cases[..index].iter().any(is_alike), "the listings must matter to these inputs");
    }
}

const TWO_PRODUCTS: &str = "mul.f32 %f2, %f1, 0f40400000;
    mul.f32 %f3, %f1, 0f40200000;
    sub.f32 %f0, %f2, %f3;";

#[test]
fn registers_tell_which_of_two_products_is_fused() {
    check(
        TWO_PRODUCTS,
        &[
            ("0: FMUL R0, R4, 3\n1: FMUL R1, R4, 2.5\n2: FADD R4, R0, -R1", |x| x * 3.0 - x * 2.5),
            ("1: FMUL R1, R4, 2.5\n2: MOV R2, R1\n2: FFMA R4, R4, 3, -R2", |x| {
                x.mul_add(3.0, x * -2.5)
            }),
            ("0: FMUL R0, R4, 3\n2: FFMA R4, R4.reuse, -2.5, R0", |x| x.mul_add(-2.5, x * 3.0)),
        ],
    );
}

#[test]
fn a_reading_reverses_what_was_read() {
    let code = listing("0: FMUL R0, R4, 3\n2: FFMA R4, R4, -2.5, R0");
    let reversed = |reading: &str| results(&read(TWO_PRODUCTS, &code, reading).unwrap());
    let bits = |f: fn(f32) -> f32| Vec::from_iter(inputs().map(|x| f(x).to_bits()));
    assert_eq!(reversed("order@8")[..199], bits(|x| x.mul_add(3.0, x * -2.5))[..199]);
    assert_eq!(reversed("fusion@6"), reversed("order@8"));
    assert_eq!(reversed("fusion@7")[..199], bits(|x| x * 3.0 - x * 2.5)[..199]);
    assert_eq!(reversed("as-written"), reversed("fusion@7"));
}

#[test]
fn each_sum_of_one_product_has_its_own_decision_even_on_one_line() {
    check(
        "mul.f32 %f2, %f1, %f1; sub.f32 %f3, %f2, 0f40400000; sub.f32 %f4, %f2, %f1; mul.rn.f32 %f0, %f3, %f4;",
        &[
            (
                "0: FMUL R0, R4, R4\n0: FFMA R1, R4, R4, -3\n0: FADD R2, R0, -R4\n0: FMUL R4, R1, R2",
                |x| x.mul_add(x, -3.0) * (x * x - x),
            ),
            (
                "0: FMUL R0, R4, R4\n0: FADD R1, R0, -3\n0: FFMA R2, R4, R4, -R4\n0: FMUL R4, R1, R2",
                |x| (x * x - 3.0) * x.mul_add(x, -x),
            ),
        ],
    );
}

/// Subtracts x from its square three times.
const LOOP: &str = "mul.f32 %f0, %f1, %f1; mov.u32 %r2, 0;
    again: sub.f32 %f0, %f0, %f1;
    add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 3; @%p1 bra again;";

#[test]
fn a_product_is_fused_in_a_loops_first_turn_alone() {
    check(
        LOOP,
        &[
            ("0: FMUL R0, R4, R4\n.L_x_0:\n1: FADD R0, R0, -R4\n2: @P0 BRA `(.L_x_0)", |x| {
                x * x - x - x - x
            }),
            ("1: FFMA R0, R4, R4, -R4\n.L_x_0:\n1: FADD R0, R0, -R4\n2: @P0 BRA `(.L_x_0)", |x| {
                x.mul_add(x, -x) - x - x
            }),
        ],
    );
}

#[test]
fn a_fold_and_a_scale_show_in_the_code() {
    check(
        "lg2.approx.ftz.f32 %f2, 0f3f000000;\nmul.rn.f32 %f0, %f2, %f1;",
        &[
            ("1: FMUL R4, R4, -1", |x| -x),
            ("0: MUFU.LG2 R0, 0.5\n1: FMUL R4, R0, R4", |x| mufu::ptx::lg2_approx_f32(0.5) * x),
        ],
    );
    check(
        "mul.f32 %f2, %f1, 0f40400000;\nmul.f32 %f0, %f2, 0f3e800000;",
        &[
            ("0: FMUL R0, R4, 3\n1: FMUL R4, R0, 0.25", |x| x * 3.0 * 0.25),
            ("1: FMUL.D4 R4, R4, 3", |x| x * 0.75),
        ],
    );
}

#[test]
fn halves_are_followed_through_packing_and_past_wrong_lines() {
    let body = "mov.b32 %r2, %r1; { .reg .b16 %h<9>; mov.b32 {%h0, %h1}, %r2;
        mul.f16 %h2, %h0, 0x4200;
        mul.f16 %h3, %h1, 0x4500;
        add.f16 %h4, %h2, %h1;
        add.f16 %h5, %h3, 0x3c00;
        mov.b32 %f0, {%h4, %h5}; }";
    // One HFMA2 at a neighbour's line computes both sums.
    let code = "0: MOV R0, 0x3c00\n0: PRMT R1, R4, 0x5432, R0\n0: HFMA2 R4, R4, 5, 3, R1";
    let function = read(body, &listing(code), "").unwrap();
    assert_eq!(open_places(&function), [""; 0]);
    assert_eq!(
        Vec::from_iter(function.places().iter().map(|place| place.decision.contains("may fuse"))),
        [true; 2]
    );
}

#[test]
fn what_does_not_match_is_open() {
    let square_less_x = "mul.f32 %f2, %f1, %f1;\nsub.f32 %f0, %f2, %f1;";
    for (body, code, open) in [
        // The copies of the sum differ, and nothing tells which one runs.
        (
            square_less_x,
            "0: FMUL R0, R4, R4\n1: @P0 FADD R1, R0, -R4\n1: @!P0 FFMA R1, R4, R4, -R4",
            "fusion@6",
        ),
        (square_less_x, "0: FMUL R4, R4, R4", "unexplained@7"),
        ("mul.f32 %f0, %f1, 0f40400000;", "0: FMUL R4, R4, 3\n0: FMUL R4, R4, 7", "unexplained@6"),
        ("sin.approx.f32 %f0, %f1;", "0: MOV R4, 0x0", "unexplained@6"),
        (
            "setp.lt.f32 %p1, %f1, 0f40400000; selp.f32 %f0, %f1, 0f00000000, %p1;",
            "0: MOV R4, RZ",
            "unexplained@6",
        ),
    ] {
        assert_eq!(open_places(&read(body, &listing(code), "").unwrap()), [open], "{code}");
    }
}

#[test]
fn a_listing_that_is_not_whole_is_refused() {
    let whole =
        listing("1: FFMA R0, R4, R4, -R4\n.L_x_0:\n1: FADD R0, R0, -R4\n2: @P0 BRA `(.L_x_0)");
    for (from, to) in [
        (".L_end:", ""),
        (".L_x_0:", ""),
        (".text.f", ".text.g"),
        ("R4 ;", "R4"),
        ("f:\n", "f:\nwhat\n"),
    ] {
        let error = read(LOOP, &whole.replace(from, to), "").err();
        assert_eq!(error.map(|error| error.kind), Some(ErrorKind::Listing), "{from}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

    #[test]
    fn no_listing_panics(
        code in prop::collection::vec(
            "[0-2]: (@!?P0 )?(FFMA|FADD|FMUL(.M2)?|HFMA2|DFMA|PRMT|MOV(.64)?|FSEL|F2FP.PACK_AB|MUFU.RCP|LDSM.4|BRA) \
             ((-?R[014Z](.H0_NH1)?|\\|R254\\||PT|-?1|-QNAN|0x5410|c\\[0x0\\]\\[0x4\\]), ){0,4}R4",
            0..6,
        )
    ) {
        if let Ok(function) = read(LOOP, &listing(&code.join("\n")), "") {
            prop_assert_eq!(results(&function).len(), inputs().count());
        }
    }
}
