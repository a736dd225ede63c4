//! Random kernels leave the same bytes with the optimiser and without, on every back end, and on any
//! number of threads. None of them has a race.

use mufu::{Backend, Rom, Simulator};
use mufu_replay::{HazardKind, Kernel, Reading};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{kernel_module, launch};

/// The words in each of the three arrays. A thread owns eight of `%y`.
const WORDS: usize = 1 << 15;

const MODULE: &str = "
.shared .align 16 .b8 tile[1024];
.const .align 4 .b32 table[4] = {0x3f800000, 7, 0xbf000000, 0x00000123};
.func (.reg .b32 y) mixed(.reg .b32 a, .reg .b32 b) {
    .reg .pred p; mov.b32 y, a; setp.lt.u32 p, a, b; @p ret; mad.lo.u32 y, a, 5, b; ret;
}";

/// What any thread can do by itself. `D`, `A`, `B` and `C` stand for registers, and `N` for a small
/// number. `%k` is an index, which is mostly implicit.
const ALONE: [&str; 37] = [
    "mad.lo.u32 D, A, B, C;",
    "sub.u32 D, A, B;",
    "add.u32 D, A, 0; mul.lo.u32 D, D, 1;",
    "xor.b32 D, A, %i;",
    "shr.u32 D, A, N;",
    "div.u32 D, A, B;",
    "rem.s32 D, A, 1N;",
    "mul.f32 D, A, B; add.f32 D, D, C;",
    "mul.rn.f32 %t, A, A; fma.rn.f32 %u, 0f3c000000, %t, 0fbe000000; fma.rn.f32 %t, %t, A, 0f00000000; fma.rn.f32 D, %u, %t, A;",
    "fma.rn.f32 %t, A, 0f3e000000, 0f3f000000; fma.rn.f32 %t, %t, A, 0f3f800000; fma.rn.f32 D, %t, A, 0fbf800000;",
    "ex2.approx.ftz.f32 D, A;",
    "div.full.f32 D, A, B;",
    "mov.u32 %t, %ctaid.x; cvt.rn.f32.u32 %t, %t; rsqrt.approx.f32 D, %t;",
    "cvt.rn.f32.s32 D, A;",
    "setp.lt.f32 %p1, A, B; selp.b32 D, C, A, %p1;",
    "and.b32 %t, A, 1N; setp.eq.u32 %p1, %t, 0; selp.b32 D, 3, 9, %p1;",
    "mul.wide.u32 %rd1, A, B; cvt.u64.u32 %rd2, C; add.u64 %rd1, %rd1, %rd2; shr.u64 %rd1, %rd1, 32; cvt.u32.u64 D, %rd1;",
    "mad.wide.s32 %rd1, %i, 4, %x; ld.global.b32 D, [%rd1 + N00];",
    "mul.wide.u32 %rd1, %i, 8; add.u64 %rd1, %x, %rd1; ld.global.b32 D, [%rd1];",
    "mad.wide.u32 %rd1, %i, 16, %x; ld.global.v4.b32 {D, %t, %u, %s}, [%rd1]; xor.b32 D, D, %s;",
    "and.b32 %t, A, 1023; cvt.u64.u32 %rd1, %t; shl.b64 %rd1, %rd1, 2; add.u64 %rd1, %rd1, %x; ld.global.b32 D, [%rd1];",
    "or.b32 %t, A, -64; mad.wide.s32 %rd1, %t, 2, %x; ld.global.s16 D, [%rd1 + 128];",
    "setp.lt.u32 %p1, A, B; mad.wide.u32 %rd1, %i, 4, %x; mov.b32 D, N; @%p1 ld.global.b32 D, [%rd1];",
    "setp.lt.u32 %p1, %r3, N1; mad.wide.u32 %rd1, %i, 4, %x; @%p1 ld.global.b32 D, [%rd1];",
    "and.b32 %t, A, 4; cvt.u64.u32 %rd1, %t; mov.u64 %rd2, table; add.u64 %rd1, %rd1, %rd2; ld.const.b32 D, [%rd1 + 4];",
    "and.b32 %t, A, 3; mad.wide.u32 %rd1, %t, 4, %own; st.global.b32 [%rd1], B;",
    "ld.global.b32 D, [%own + 8];",
    "and.b32 %t, A, 7; mov.u64 %rd1, words; mad.wide.u32 %rd1, %t, 4, %rd1; st.local.b32 [%rd1], B;",
    "and.b32 %t, A, 7; mov.u64 %rd1, words; mad.wide.u32 %rd1, %t, 4, %rd1; ld.local.b32 D, [%rd1];",
    "mad.lo.u32 D, %i, N, %r1;",
    "add.u32 %k, %k, N; mad.wide.u32 %rd1, %k, 4, %x; ld.global.b32 D, [%rd1];",
    "xor.b32 %k, %k, N; shr.u32 %t, %k, N; add.u32 D, A, %t;",
    "sub.u32 %t, %k, N00; max.s32 %t, %t, 0; rem.u32 %k, %t, 1N1;",
    "setp.lt.u32 %p1, %k, N00; selp.u32 %k, %i, %r3, %p1;",
    "and.b32 %k, A, 255;",
    "call (%t), mixed, (A, B); mov.b32 D, %t;",
    "vadd4.s32.u32.s32.sat D, A, B, C;",
];

/// What all of a block's threads do, though perhaps at different places.
const TOGETHER: [&str; 10] = [
    "shfl.sync.bfly.b32 %t, A, 2, 31, -1; add.u32 %u, A, %t; shfl.sync.bfly.b32 %s, B, 2, 31, -1; shfl.sync.bfly.b32 %t, %u, 1, 31, -1;
     add.u32 %u, %u, %t; mad.lo.u32 D, %s, 3, %u;",
    "shfl.sync.bfly.b32 %t, A, 16, 31, -1; add.f32 %u, A, %t; shfl.sync.bfly.b32 %t, %u, 4, 31, -1; add.f32 D, %u, %t;",
    "shfl.sync.down.b32 %t|%p1, A, 8, 31, -1; add.u32 %u, A, %t; shfl.sync.down.b32 %t|%p1, %u, 1, 31, -1; add.u32 D, %u, %t;",
    "shfl.sync.bfly.b32 %t, A, 2, 31, -1; max.f32 D, %t, A;",
    "shfl.sync.idx.b32 D, A, B, 0x101f, -1;",
    "shfl.sync.up.b32 D, %r3, N, 0, -1;",
    "setp.lt.u32 %p1, A, B; vote.sync.ballot.b32 D, %p1, -1;",
    "redux.sync.add.u32 D, A, -1;",
    "setp.lt.u32 %p1, A, B; barrier.red.popc.u32 D, 1, %p1;",
    "mov.u32 %s, tile; mad.lo.u32 %t, %r3, 4, %s; st.shared.b32 [%t], A; barrier.sync 0;
     rem.u32 %t, B, %r2; mad.lo.u32 %t, %t, 4, %s; ld.shared.b32 D, [%t]; barrier.sync 0;",
];

const SUM_BY_ATOMICS: &str =
    "and.b32 %t, %v0, 15; mad.wide.u32 %rd1, %t, 4, %z; red.global.add.u32 [%rd1], %v1;";

fn filled(template: impl Strategy<Value = &'static str>) -> impl Strategy<Value = String> {
    (template, [0..4_u8, 0..4, 0..4, 0..4], 1..8_u8).prop_map(|(template, registers, number)| {
        let named = "ABCD".chars().zip(registers);
        let text = named.fold(template.to_string(), |text, (letter, index)| {
            text.replace(letter, &format!("%v{index}"))
        });
        text.replace('N', &number.to_string()) + "\n"
    })
}

fn several(statement: impl Strategy<Value = String>, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(statement, 0..=most).prop_map(|statements| statements.concat())
}

fn branch((register, bit): (&str, u32), yes: &str, no: &str) -> String {
    format!(
        "{{ and.b32 %t, {register}, {bit}; setp.eq.u32 %p1, %t, 0; @%p1 bra other;\n{yes} bra over; other:\n{no} over: }}"
    )
}

fn repeat(rounds: &str, body: &str) -> String {
    format!(
        "{{ .reg .b32 left; and.b32 left, {rounds}, 3; again:\n{body}
        sub.u32 left, left, 1; setp.ge.s32 %p1, left, 0; @%p1 bra again; }}"
    )
}

fn alone() -> impl Strategy<Value = String> {
    filled(select(&ALONE[..])).prop_recursive(2, 12, 4, |inner| {
        let body = || several(inner.clone(), 3);
        prop_oneof![
            (
                (select(&["%v1", "%v1", "%k", "%r1"][..]), select(&[1, 64, 0xff][..])),
                body(),
                body()
            )
                .prop_map(|(test, yes, no)| branch(test, &yes, &no)),
            (select(&["%v0", "%r1", "%r3", "2"][..]), body())
                .prop_map(|(rounds, body)| repeat(rounds, &body)),
        ]
    })
}

fn body() -> impl Strategy<Value = String> {
    // Each side of a branch has its own copy of a step, with other registers.
    let on_both_sides = select(&TOGETHER[..])
        .prop_flat_map(|step| (filled(Just(step)), filled(Just(step)), alone()))
        .prop_map(|(yes, no, own)| branch(("%v1", 2), &(own + &yes), &no));
    let statement =
        prop_oneof![6 => alone(), 2 => filled(select(&TOGETHER[..])), 1 => on_both_sides].boxed();
    let in_a_loop = several(statement.clone(), 3).prop_map(|body| repeat("%r1", &body));
    several(prop_oneof![8 => statement, 1 => in_a_loop], 10)
}

fn kernel(body: &str) -> Kernel {
    let whole = format!(
        ".reg .b32 %v<4>, %k, %s, %t, %u; .reg .b64 %own; .local .align 4 .b8 words[32];
        mad.wide.u32 %own, %i, 32, %y; mad.wide.u32 %rd1, %i, 16, %x; ld.global.v4.b32 {{%v0, %v1, %v2, %v3}}, [%rd1];
        mov.u32 %k, %i; {body} xor.b32 %v0, %v0, %k; st.global.v4.b32 [%own + 16], {{%v0, %v1, %v2, %v3}};"
    );
    Kernel::load(&kernel_module(MODULE, &whole), None, &Reading::default()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(27),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_plan_back_end_or_number_of_threads_changes_a_byte(
        body in body(),
        has_atomics in prop::bool::weighted(0.1),
        threads in select(&[32_usize, 45, 64, 96, 200][..]),
    ) {
        let kernel = kernel(&(body + if has_atomics { SUM_BY_ATOMICS } else { "" }));
        let run = |backend, is_optimized, host_threads| {
            // Every other word is a float near 1.
            let word = |i: u32| {
                let noise = i.wrapping_mul(i).wrapping_mul(0x9e37_79b9).rotate_left(13);
                if i % 2 == i / 4 % 2 { noise } else { noise & 0x81ff_ffff | 0x3e00_0000 }
            };
            let mut arrays = [0; 3].map(|_| Vec::from_iter((0..WORDS as u32).map(word)));
            let mut launch = launch(WORDS / 8 / threads, threads, 0);
            (launch.is_optimized, launch.threads) = (is_optimized, host_threads);
            let buffers = &mut arrays.each_mut().map(|array| bytemuck::cast_slice_mut(array));
            let simulator = Simulator { rom: Rom::silicon(), backend };
            let report = kernel.launch(simulator, &launch, buffers, &mut String::new()).unwrap();
            assert_eq!(report.hazards.iter().find(|hazard| hazard.kind == HazardKind::Race), None);
            arrays
        };
        let plain = run(Backend::SCALAR, false, 1);
        for (backend, host_threads) in Backend::available().zip([1, 3, 2, 5].into_iter().cycle()) {
            prop_assert!(run(backend, true, host_threads) == plain, "{backend} on {host_threads} threads");
        }
        prop_assert!(run(Simulator::default().backend, false, 4) == plain);
    }
}
