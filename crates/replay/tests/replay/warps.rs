//! Shuffles, and reductions that are made of them, in whole warps and in partial ones.

use mufu::{Backend, Rom, Simulator};
use mufu_replay::Note;

use crate::{kernel, launch};

const BLOCKS: usize = 2;

/// Floats of one size, with a few zeros, subnormals, infinities and NaNs among them.
fn word(index: usize) -> u32 {
    let specials = [0, 1 << 31, 5, 0x7f80_0000, 0xffc0_0001];
    let usual = (index as u32).wrapping_mul(0x9e37_79b9) & 0x81ff_ffff | 0x3e00_0000;
    *specials.get(index % 150 / 2).filter(|_| index % 2 == 1).unwrap_or(&usual)
}

/// The body turns the thread's `%r0` into its result. It also gives the launch's notes.
fn results(body: &str, threads: usize, backend: Backend) -> (Vec<u32>, Vec<Note>) {
    let body = format!(
        "mad.wide.u32 %rd1, %i, 4, %x; ld.global.b32 %r0, [%rd1]; {body} st.global.b32 [%rd1], %r0;"
    );
    let mut x: Vec<_> = (0..BLOCKS * threads).map(word).collect();
    let buffers: &mut [&mut [u8]] = &mut [bytemuck::cast_slice_mut(&mut x), &mut [], &mut []];
    let simulator = Simulator { rom: Rom::silicon(), backend };
    let report =
        kernel(&body).launch(simulator, &launch(BLOCKS, threads, 0), buffers, &mut String::new());
    (x, report.unwrap().notes)
}

/// `DISTANCE` in the body is a constant in one run. In the other it is a register, which allows no
/// rewrite and no quick way.
#[track_caller]
fn check(stage: &str, distances: &[u32]) {
    let constants =
        distances.iter().map(|distance| stage.replace("DISTANCE", &distance.to_string()));
    let variables = distances.iter().map(|distance| {
        let register = format!("mov.u32 %r5, %ctaid.y; add.u32 %r5, %r5, {distance};");
        register + &stage.replace("DISTANCE", "%r5")
    });
    let (constants, variables): (String, String) = (constants.collect(), variables.collect());
    for threads in [32, 96, 128, 45] {
        let expected = results(&variables, threads, Backend::SCALAR);
        for backend in Backend::available() {
            assert!(
                results(&constants, threads, backend) == expected,
                "{constants} {threads} {backend}"
            );
        }
    }
}

#[test]
fn a_shuffle_by_a_constant() {
    for (mode, clamps) in
        [("up", [0, 0x1800]), ("down", [31, 0x101f]), ("bfly", [31, 0x181f]), ("idx", [31, 0x101f])]
    {
        for (clamp, distance) in
            clamps.into_iter().flat_map(|c| [1, 2, 3, 4, 8, 16].map(|d| (c, d)))
        {
            let shuffle = format!("shfl.sync.{mode}.b32 %r0|%p1, %r0, DISTANCE, {clamp}, -1;");
            check(&shuffle, &[distance]);
            check(&format!("{shuffle} selp.b32 %r0, %r0, 9, %p1;"), &[distance]);
        }
    }
}

#[test]
fn a_reduction_by_shuffles() {
    let ops =
        ["add.f32", "add.ftz.f32", "add.rz.f32", "min.f32", "max.ftz.f32", "sub.f32", "add.s32"];
    for (mode, op) in ["bfly", "down"].into_iter().flat_map(|mode| ops.map(|op| (mode, op))) {
        let stage = format!("shfl.sync.{mode}.b32 %r1, %r0, DISTANCE, 31, -1; {op} %r0, %r1, %r0;");
        for distances in [&[16, 8, 4, 2, 1][..], &[2, 1], &[1, 2, 4], &[16, 4, 4, 1]] {
            check(&stage, distances);
        }
    }
}

#[test]
fn a_reduction_whose_stages_are_read_on_the_way() {
    let stage = "shfl.sync.bfly.b32 %r1, %r0, DISTANCE, 31, -1; add.f32 %r0, %r0, %r1;";
    for reader in ["%r0", "%r1"] {
        check(
            &format!("{stage} xor.b32 %r2, {reader}, %i; setp.eq.u32 %p1, %r2, 3; @%p1 exit;"),
            &[4, 2, 1],
        );
    }
}

#[test]
fn a_note_names_the_stage_that_reads_an_absent_lane() {
    let odd_lanes_exit = "and.b32 %r2, %i, 1; setp.eq.u32 %p1, %r2, 1; @%p1 exit;";
    let stages = [4, 2, 1]
        .map(|bit| format!("shfl.sync.bfly.b32 %r1, %r0, {bit}, 31, -1; add.f32 %r0, %r0, %r1;"));
    let line = |separator| {
        let body = format!("{odd_lanes_exit} {}", stages.join(separator));
        results(&body, 64, Backend::SCALAR).1[0].line
    };
    assert_eq!(line("\n"), line(" ") + 2);
}

#[test]
fn a_sum_by_butterflies_reaches_every_lane() {
    let stages = [16, 8, 4, 2, 1]
        .map(|bit| format!("shfl.sync.bfly.b32 %r1, %r0, {bit}, 31, -1; add.u32 %r0, %r0, %r1;"));
    let sum = |thread: usize| {
        (0..32).map(|lane| word(thread / 32 * 32 + lane)).fold(0, u32::wrapping_add)
    };
    let expected = (0..BLOCKS * 96).map(sum).collect();
    assert_eq!(results(&stages.concat(), 96, Backend::SCALAR), (expected, Vec::new()));
}
