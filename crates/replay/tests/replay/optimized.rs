//! The rewrites for speed change no bit. A trace runs without them, and so is their reference.

use mufu::{Backend, Rom, Simulator};
use mufu_replay::{Function, Options};

use crate::{map, module, run};

/// More than two tiles of words, among which are floats of every kind.
fn words() -> Vec<u32> {
    let mixed = (0..2100_u32).map(|i| i.wrapping_mul(0x9e37_79b9));
    mixed.chain((0..400).map(|i| (i as f32 / 100.0 - 2.0).to_bits())).collect()
}

/// The body's last instruction must give `%r0`.
#[track_caller]
fn check(before: &str, body: &str) {
    let function = Function::load(&module(before, body), &Options::default()).unwrap();
    let traced = |&x: &u32| {
        let steps = function.trace(Simulator::default(), &[x.into()]).unwrap();
        steps.last().unwrap().results[0].bits as u32
    };
    let (x, rom) = (words(), Rom::silicon());
    let expected: Vec<_> = x.iter().map(traced).collect();
    for backend in Backend::available() {
        assert!(map(&function, Simulator { rom, backend }, &x).unwrap() == expected, "{backend}");
    }
}

#[test]
fn chains_of_fmas() {
    let horner = "fma.rn.f32 %f2, %f2, %f1, 0f3e2aaaab;".repeat(8);
    let reduction = "fma.rn.f32 %f2, %f1, 0fbfc90fda, %f2; fma.rn.f32 %f2, %f1, 0fb3a22168, %f2;";
    let chosen = "selp.f32 %f3, 0f3f000000, 0fbe800000, %p1; fma.rn.f32 %f2, %f2, %f1, %f3;";
    let body = format!(
        "setp.gt.f32 %p1, %f1, 0f3f800000; selp.f32 %f2, 0f40400000, 0f3d000000, %p1; {horner}
        mov.f32 %f4, %f2; {reduction} {chosen} {chosen} add.f32 %r0, %f2, %f4;"
    );
    check("", &body);
    check("", &body.replace("fma.rn", "fma.rn.ftz"));
}

/// Each end turns the sum `%f3` of a polynomial in the square `%f2` into the result.
fn check_polynomial(coefficients: [&str; 2], ends: &[&str]) {
    let steps = ["0f3f800000", "%f4", coefficients[0], coefficients[1]]
        .map(|coefficient| format!("fma.rn.f32 %f3, %f3, %f2, {coefficient};"));
    for end in ends {
        let body = format!(
            "mul.rn.f32 %f2, %f1, %f1; setp.gt.f32 %p1, %f1, 0f00000000; mov.f32 %f3, 0f3e2aaaab;
            selp.f32 %f4, 0f3f000000, 0fbe800000, %p1; {} {end}",
            steps.concat()
        );
        check("", &body);
        check("", &body.replace("fma.rn", "fma.rp"));
    }
}

#[test]
fn polynomials_in_a_tiny_square() {
    // A huge coefficient before a small one, or any before zero, lets a tiny square show in the sum.
    let [one, large, small] = ["0f3f800000", "0f467fffff", "0f2f800000"];
    let [huge, tiny, zero] = ["0f4d800000", "0f08800000", "0f00000000"];
    for coefficients in [[one, one], [large, small], [huge, small], [one, tiny], [one, zero]] {
        check_polynomial(coefficients, &["abs.f32 %r0, %f3;", "mul.rn.f32 %r0, %f2, %f3;"]);
    }
}

#[test]
fn odd_polynomials_in_a_tiny_square() {
    let term = "fma.rn.f32 %f5, %f3, %f2, 0f00000000;";
    let cube = |y| format!("selp.f32 %f6, %f1, {y}, %p1; fma.rn.f32 %f5, %f2, %f6, 0f00000000;");
    let ends = [
        format!("{term} fma.rn.f32 %r0, %f5, %f1, %f1;"),
        format!("{} fma.rn.f32 %r0, %f3, %f5, %f6;", cube("0f3f800000")),
        // In these the square shows.
        format!("{term} fma.rn.f32 %r0, %f5, %f4, 0f00000000;"),
        format!("{term} fma.rn.f32 %r0, %f5, 0f7f800000, 0f7f800000;"),
        format!("{} fma.rn.f32 %r0, %f3, %f5, %f6;", cube("0f7f800000")),
        format!("{} fma.rn.f32 %r0, %f3, %f5, 0f00000000;", cube("0f3f800000")),
        format!("{} fma.rn.f32 %r0, 0f7e800000, %f5, %f6;", cube("0f3f800000")),
    ];
    check_polynomial(["0f3f800000", "0fbe2aaaab"], &ends.each_ref().map(String::as_str));
}

const TABLE: &str = ".const .align 8 .u32 table[6] = {11, 22, 33, 44, 55, 66};";

fn table_load(stride: u32) -> String {
    format!(
        "and.b32 %r2, %r1, 4; mul.wide.u32 %rd1, %r2, {stride}; mov.u64 %rd2, table;
        add.u64 %rd3, %rd2, %rd1; ld.const.v2.u32 {{%r3, %r4}}, [%rd3+8]; mad.lo.u32 %r0, %r3, %r1, %r4;"
    )
}

#[test]
fn a_table_with_two_rows() {
    check(TABLE, &table_load(2));
}

#[test]
fn a_bad_row_of_such_a_table_faults_only_when_it_is_read() {
    for (stride, problem) in [(4, "out of bounds"), (1, "misaligned")] {
        let ptx = module(TABLE, &table_load(stride));
        assert_eq!(run(&ptx, &[1]).unwrap(), [33 + 44]);
        assert!(run(&ptx, &[1, 4]).unwrap_err().message.contains(problem));
    }
}

#[test]
fn a_guarded_load_with_a_default() {
    check(
        TABLE,
        "and.b32 %r2, %r1, 28; setp.lt.u32 %p1, %r2, 24; cvt.u64.u32 %rd1, %r2; mov.u64 %rd2, table;
        add.u64 %rd3, %rd2, %rd1; mov.u32 %r3, 7; @%p1 ld.const.u32 %r3, [%rd3]; add.u32 %r0, %r3, %r1;",
    );
}

#[test]
fn lanes_that_are_set_aside_for_a_loop() {
    for share in [1, 30, 200] {
        let body = format!(
            "shr.u32 %r2, %r1, 24; mov.u32 %r3, %r1; setp.ge.u32 %p1, %r2, {share}; @%p1 bra over;
            again: mad.lo.u32 %r3, %r3, 5, 1; sub.s32 %r2, %r2, 7; setp.ge.s32 %p2, %r2, 0; @%p2 bra again;
            over: xor.b32 %r0, %r3, %r2;"
        );
        check("", &body);
    }
}

/// Multiplies `TABLE` by the operand into local memory, in a loop, and reads the word at `%r5` there.
fn long_multiplication(turns: u32, index: &str) -> String {
    format!(
        ".local .align 4 .b8 product[32]; mov.u64 %rd1, table; mov.u64 %rd2, product; mov.u64 %rd4, %rd2;
        mov.u64 %rd3, 0; mov.u32 %r2, 0;
        again: ld.const.u32 %r3, [%rd1]; not.b32 %r3, %r3; mad.wide.u32 %rd5, %r3, %r1, %rd3;
        shr.u64 %rd3, %rd5, 32; st.local.u32 [%rd2], %rd5; add.u64 %rd1, %rd1, 4; add.u64 %rd2, %rd2, 4;
        add.u32 %r2, %r2, 1; setp.ne.u32 %p1, %r2, {turns}; @%p1 bra again;
        {index}; mul.wide.s32 %rd6, %r5, 4; add.s64 %rd6, %rd2, %rd6; ld.local.u32 %r4, [%rd6];
        cvt.u64.u32 %rd7, %r4; bfi.b64 %rd7, %rd7, %rd3, 32, 32; add.u64 %rd7, %rd7, %rd5;
        mov.b64 {{%r3, %r4}}, %rd7; mad.lo.u32 %r0, %r3, %r2, %r4;"
    )
}

#[test]
fn a_loop_of_a_few_known_turns() {
    check(TABLE, &long_multiplication(1, "mov.u32 %r5, -1"));
    for turns in [4, 6] {
        check(TABLE, &long_multiplication(turns, "or.b32 %r5, %r1, -4"));
    }
    // Its values change places at each turn. The longer ones stay loops.
    for turns in [1, 2, 8, 9, 40] {
        let body = format!(
            "mov.u32 %r2, {turns}; mov.u32 %r3, %r1; mov.u32 %r4, 3;
            again: mov.u32 %r5, %r3; mad.lo.u32 %r3, %r4, 5, %r2; mov.u32 %r4, %r5;
            sub.u32 %r2, %r2, 1; setp.eq.u32 %p1, %r2, 0; @!%p1 bra again; sub.u32 %r0, %r3, %r5;"
        );
        check("", &body);
    }
}

#[test]
fn such_a_loop_still_faults() {
    let fault = |turns, index| {
        run(&module(TABLE, &long_multiplication(turns, index)), &[1]).unwrap_err().message
    };
    assert!(fault(7, "mov.u32 %r5, -1").contains("byte 24 of"));
    assert!(fault(6, "add.u32 %r5, %r1, 1").contains("byte 32 of local memory"));
}

#[test]
fn selects_by_a_comparison_with_a_constant() {
    for comparison in
        ["lt.f32", "geu.f32", "neu.f32", "ne.f32", "nan.f32", "le.s32", "gt.u32", "eq.b32"]
    {
        let one = if comparison.ends_with("f32") { "0f3f800000" } else { "0x3f800000" };
        for mask in ["mov.b32 %r5, %r1", "and.b32 %r5, %r1, 0xbf800001", "abs.f32 %r5, %r1"] {
            let compared = format!("{mask}; setp.{comparison} %p1, %r5, {one}; not.b32 %r2, %r1;");
            let selects = "selp.b32 %r3, %r2, 5, %p1; selp.b32 %r4, 9, %r1, %p1;";
            check("", &format!("{compared} {selects} add.u32 %r0, %r3, %r4;"));
            let predicate = "not.pred %p2, %p1; selp.b32 %r0, %r2, 5, %p2;";
            check("", &format!("{compared} {predicate}"));
        }
    }
}

/// Nearly all lanes leave for one loop, by two edges, and take a wide value and a predicate with them.
#[test]
fn lanes_that_are_set_aside_keep_their_values() {
    for share in [3, 120, 180] {
        let body = format!(
            "mul.wide.u32 %rd1, %r1, 0x9e3779b9; shr.u32 %r2, %r1, 24; bfe.u32 %r4, %r1, 9, 8;
            setp.lt.u32 %p3, %r4, 77; mov.u32 %r3, 1; setp.lt.u32 %p1, %r2, {share}; @%p1 bra again;
            mov.u32 %r3, 2; setp.lt.u32 %p1, %r4, {share}; @%p1 bra again; bra over;
            again: mad.wide.u32 %rd1, %r3, %r2, %rd1; sub.s32 %r2, %r2, 99; setp.ge.s32 %p2, %r2, 0; @%p2 bra again;
            over: mov.b64 {{%r5, %r6}}, %rd1; selp.b32 %r7, %r5, %r6, %p3; add.u32 %r0, %r7, %r3;"
        );
        check("", &body);
    }
}

#[test]
fn instructions_that_pass_on_an_operand() {
    check(
        "",
        "not.b32 %r2, %r1; mov.b64 %rd1, {%r1, %r2}; add.u64 %rd2, %rd1, 0; mov.b64 {%r3, %r4}, %rd2;
        add.cc.u32 %r5, %r3, %r3; addc.u32 %r6, %r4, 0; sub.u32 %r7, 0, %r6; cvt.s32.s32 %r8, %r7;
        cvt.u16.u16 %r2, %r4; add.u32 %r5, %r5, %r2; mad.lo.u32 %r0, %r8, 3, %r5;",
    );
}
