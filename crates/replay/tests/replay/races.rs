//! Random kernels have a race reported just if a comparison of every two accesses finds one.

use std::collections::HashMap;

use mufu::Simulator;
use mufu_replay::{Hazard, HazardKind};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{kernel, launch};

const THREADS: u32 = 128;

#[derive(Clone, Copy, Debug)]
enum Step {
    Access(Access),
    Barrier,
    WarpBarrier,
}

/// A thread below `threads` reaches `words` words, as the element `start + stride * (position ^ flip)`. Its
/// position is in the block for shared memory, and in the grid for global memory.
#[derive(Clone, Copy, Debug)]
struct Access {
    stores: bool,
    is_shared: bool,
    words: u32,
    start: u32,
    stride: u32,
    flip: u32,
    threads: u32,
    /// Earlier blocks skip it.
    first_block: u32,
}

fn step(first_blocks: &'static [u32]) -> impl Strategy<Value = Step> {
    let shape = (
        select(&[1, 1, 1, 2][..]),
        select(&[0, 0, 0, 1, 1, 2, 64, 800][..]),
        select(&[1, 1, 1, 2, 2, 2, 0][..]),
        select(&[0, 0, 0, 0, 0, 1, 32, 128][..]),
        select(&[THREADS, THREADS, 1, 32, 70][..]),
        select(first_blocks),
    );
    let access = (prop::bool::weighted(0.4), any::<bool>(), shape).prop_map(
        |(stores, is_shared, (words, start, stride, flip, threads, first_block))| {
            Step::Access(Access {
                stores,
                is_shared,
                words,
                start,
                stride,
                flip,
                threads,
                first_block,
            })
        },
    );
    prop_oneof![6 => access, 2 => Just(Step::Barrier), 1 => Just(Step::WarpBarrier)]
}

/// No two stores have the same value, and every load reaches a result.
fn ptx(steps: &[Step]) -> String {
    let step = |(number, step): (usize, &Step)| {
        let Access { stores, is_shared, words, start, stride, flip, threads, first_block } =
            match *step {
                Step::Access(access) => access,
                Step::Barrier => return "bar.sync 0;\n".into(),
                Step::WarpBarrier => return "bar.warp.sync -1;\n".into(),
            };
        let (space, position, base) =
            if is_shared { ("shared", "%r3", "%rd2") } else { ("global", "%i", "%x") };
        let (ty, values) = if words == 1 { ("b32", "%r5") } else { ("v2.b32", "{%r5, %r6}") };
        let access = match stores {
            true => format!(
                "mad.lo.u32 %r5, %i, 64, {number} + 1; add.u32 %r6, %r5, 32; @%p1 st.{space}.{ty} [%rd1], {values};"
            ),
            false => format!(
                "@%p1 ld.{space}.{ty} {values}, [%rd1]; xor.b32 %r5, %r5, %r6; add.u32 %r0, %r0, %r5;"
            ),
        };
        format!(
            "xor.b32 %r4, {position}, {flip}; mad.lo.u32 %r4, %r4, {stride}, {start}; mad.wide.u32 %rd1, %r4, 4 * {words}, {base}; \
            setp.ge.u32 %p1, %r1, {first_block}; setp.lt.and.u32 %p1, %r3, {threads}, %p1; {access}\n"
        )
    };
    format!(
        ".shared .align 8 .b8 tile[12288]; mov.u64 %rd2, tile; mov.b32 %r0, 0; mov.b32 %r5, 0; mov.b32 %r6, 0; {}
        mad.wide.u32 %rd1, %i, 4, %y; st.global.b32 [%rd1], %r0;",
        String::from_iter(steps.iter().enumerate().map(step))
    )
}

/// One thread's access to one word, with the barriers of each kind that came before.
struct Touch {
    stores: bool,
    block: u32,
    thread: u32,
    barriers: u32,
    warp_barriers: u32,
}

impl Touch {
    fn races_with(&self, other: &Self) -> bool {
        let in_one_warp = self.thread / 32 == other.thread / 32;
        let is_ordered = self.block == other.block
            && (self.thread == other.thread
                || self.barriers != other.barriers
                || in_one_warp && self.warp_barriers != other.warp_barriers);
        (self.stores || other.stores) && !is_ordered
    }
}

fn has_a_race(steps: &[Step], blocks: u32) -> bool {
    let (mut touches, mut barriers, mut warp_barriers) = (HashMap::<_, Vec<Touch>>::new(), 0, 0);
    for step in steps {
        barriers += u32::from(matches!(step, Step::Barrier));
        warp_barriers += u32::from(matches!(step, Step::WarpBarrier));
        let &Step::Access(Access {
            stores,
            is_shared,
            words,
            start,
            stride,
            flip,
            threads,
            first_block,
        }) = step
        else {
            continue;
        };
        for (block, thread) in
            (first_block..blocks).flat_map(|block| (0..threads).map(move |thread| (block, thread)))
        {
            let position = if is_shared { thread } else { block * THREADS + thread };
            for word in (0..words).map(|word| words * (start + stride * (position ^ flip)) + word) {
                let touch = Touch { stores, block, thread, barriers, warp_barriers };
                let earlier = touches.entry((is_shared.then_some(block), word)).or_default();
                if earlier.iter().any(|other| touch.races_with(other)) {
                    return true;
                }
                earlier.push(touch);
            }
        }
    }
    false
}

fn hazards(steps: &[Step], blocks: u32, host_threads: usize) -> Vec<Hazard> {
    let (mut x, mut y, mut launch) =
        (vec![0; 1 << 17], vec![0; 1 << 15], launch(blocks as usize, THREADS as usize, 0));
    launch.threads = host_threads;
    let buffers: &mut [&mut [u8]] = &mut [&mut x, &mut y, &mut []];
    kernel(&ptx(steps))
        .launch(Simulator::default(), &launch, buffers, &mut String::new())
        .unwrap()
        .hazards
}

fn check(steps: &[Step], blocks: u32) -> Result<(), TestCaseError> {
    let found = hazards(steps, blocks, 1);
    prop_assert_eq!(
        found.iter().any(|hazard| hazard.kind == HazardKind::Race),
        has_a_race(steps, blocks),
        "{:?}",
        found
    );
    prop_assert_eq!(hazards(steps, blocks, 3), found);
    Ok(())
}

/// With so many accesses between two barriers, they are compared by the owner of each byte.
#[test]
fn a_store_races_with_the_first_of_two_readers_among_many() {
    let access = |stores, start, flip| {
        let (is_shared, words, stride, threads, first_block) = (true, 1, 1, 64, 0);
        Step::Access(Access { stores, is_shared, words, start, stride, flip, threads, first_block })
    };
    let mut steps = Vec::from_iter((0..40).map(|row| access(false, 64 * row, 0)));
    steps.extend([access(false, 0, 32), access(true, 0, 32)]);
    assert!(has_a_race(&steps, 1));
    check(&steps, 1).unwrap();
}

#[test]
fn a_shuffle_that_is_the_same_in_every_block_still_gives_order() {
    let kinds = |between: &str| {
        let body = format!(
            ".shared .b32 tile[32]; mov.u32 %r4, tile; mad.lo.u32 %r4, %r3, 4, %r4;
            st.shared.b32 [%r4], %i; {between} xor.b32 %r4, %r4, 4; ld.shared.b32 %r0, [%r4];
            add.u32 %r0, %r0, %r5; mad.wide.u32 %rd1, %i, 4, %y; st.global.b32 [%rd1], %r0;"
        );
        let buffers: &mut [&mut [u8]] = &mut [&mut [], &mut [0; 1 << 12], &mut []];
        let (simulator, launch) = (Simulator::default(), launch(20, 32, 0));
        let report = kernel(&body).launch(simulator, &launch, buffers, &mut String::new());
        Vec::from_iter(report.unwrap().hazards.iter().map(|hazard| hazard.kind))
    };
    assert_eq!(kinds("mov.b32 %r5, %r3;"), [HazardKind::Race]);
    assert_eq!(kinds("shfl.sync.bfly.b32 %r5, %r3, 1, 31, -1;"), []);
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(28),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_race_is_reported_just_if_there_is_one(steps in prop::collection::vec(step(&[0]), 2..8)) {
        check(&steps, 3)?;
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    /// By then, blocks run in gangs, their layouts are known, and they have precedents.
    #[test]
    fn so_is_one_late_in_a_long_grid(steps in prop::collection::vec(step(&[0, 0, 0, 37]), 2..7)) {
        check(&steps, 48)?;
    }
}
