//! Branches, loops, calls and memory, with lanes that go different ways, against plain Rust.

use mufu::{Backend, Rom, Simulator};
use mufu_replay::{Function, Options};

use crate::{map, module};

#[track_caller]
fn check(before: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let function = Function::load(&module(before, body), &Options::default()).unwrap();
    // The last tile and its last chunk are partly filled.
    let x: Vec<u32> = (1..700).collect();
    let expected: Vec<_> = x.iter().map(|&x| expected(x)).collect();
    for backend in Backend::available() {
        assert_eq!(
            map(&function, Simulator { rom: Rom::silicon(), backend }, &x).unwrap(),
            expected
        );
    }
}

#[test]
fn each_lane_leaves_a_loop_in_its_own_time() {
    let collatz = "again: setp.eq.u32 %p1, %r1, 1; @%p1 bra done;
        and.b32 %r2, %r1, 1; setp.eq.u32 %p2, %r2, 0;
        @%p2 shr.u32 %r1, %r1, 1; @!%p2 mad.lo.u32 %r1, %r1, 3, 1;
        add.u32 %r0, %r0, 1; bra again; done:";
    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    check("", collatz, |x| std::iter::successors(Some(x), next).count() as u32 - 1);
}

#[test]
fn values_can_be_swapped_in_a_loop() {
    let euclid =
        "mov.u32 %r0, 360; again: rem.u32 %r2, %r0, %r1; mov.u32 %r0, %r1; mov.u32 %r1, %r2;
        setp.ne.u32 %p1, %r1, 0; @%p1 bra again;";
    check("", euclid, |x| (1..=x).rfind(|d| x % d == 0 && 360 % d == 0).unwrap());
}

#[test]
fn a_function_can_call_itself() {
    let digit_sum = "setp.eq.u32 %p1, %r1, 0; @%p1 bra done; div.u32 %r2, %r1, 10; rem.u32 %r3, %r1, 10;
        { .param .b32 a; .param .b32 b; st.param.b32 [a], %r2; call (b), f, (a); ld.param.b32 %r4, [b]; }
        add.u32 %r0, %r3, %r4; done:";
    check("", digit_sum, |x| x % 10 + x / 10 % 10 + x / 100);
}

#[test]
fn a_branch_can_be_indexed() {
    let switch = "rem.u32 %r2, %r1, 3; cases: .branchtargets zero, one, two; brx.idx %r2, cases;
        zero: add.u32 %r0, %r0, 100; one: add.u32 %r0, %r0, 10; two: add.u32 %r0, %r0, 1;";
    check("", switch, |x| [111, 11, 1][x as usize % 3]);
}

#[test]
fn each_lane_has_its_own_local_memory() {
    let bytes = ".local .align 8 .b8 a[8]; mul.lo.u32 %r2, %r1, 0x01020305; st.local.v2.u32 [a], {%r2, %r1};
        and.b32 %r3, %r1, 7; cvt.u64.u32 %rd1, %r3; mov.u64 %rd2, a; cvta.local.u64 %rd3, %rd2;
        add.u64 %rd4, %rd3, %rd1; ld.s8 %r0, [%rd4];";
    check("", bytes, |x| {
        let words = [x.wrapping_mul(0x0102_0305), x].map(u32::to_le_bytes);
        words.as_flattened()[x as usize % 8] as i8 as u32
    });
}

#[test]
fn a_carry_passes_between_instructions() {
    let wide = "mul.lo.u32 %r2, %r1, 0x9e3779b9; mad.lo.cc.u32 %r3, %r2, %r2, %r2; madc.hi.u32 %r4, %r2, %r2, %r1;
        sub.cc.u32 %r5, %r3, %r2; subc.u32 %r0, %r4, 7;";
    check("", wide, |x| {
        let a = u64::from(x.wrapping_mul(0x9e37_79b9));
        ((a * a).wrapping_add(u64::from(x) << 32 | a).wrapping_sub(7 << 32 | a) >> 32) as u32
    });
}

#[test]
fn lop3_follows_its_truth_table() {
    let choose = "shl.b32 %r2, %r1, 3; not.b32 %r3, %r1; lop3.b32 %r0, %r2, %r3, 0x5a5, 0xca;";
    check("", choose, |x| x << 3 & !x | !(x << 3) & 0x5a5);
}
