//! Grids of many small blocks, which run in gangs and on several threads, give what they give in order.

use std::sync::atomic::{AtomicU64, Ordering};

use mufu::Simulator;
use mufu_replay::{Hazard, HazardKind, Launch};

use crate::{kernel, launch};

const BLOCKS: usize = 300;
const WORDS: usize = 1 << 15;

/// The three arrays afterwards, and the notes and the hazards, or the error.
type Outcome = ([Vec<u32>; 3], Result<(Vec<String>, Vec<Hazard>), String>);

/// What a kernel does with no optimiser on one thread, where blocks run in order. It must do the same in
/// any other way.
fn run(body: &str, launch: &Launch) -> Outcome {
    let kernel = kernel(body);
    let run = |is_optimized, threads, is_checked| -> Outcome {
        let mut launch = launch.clone();
        (launch.is_optimized, launch.threads, launch.is_checked) =
            (is_optimized, threads, is_checked);
        let noise = |i: u32| i.wrapping_mul(i).wrapping_mul(0x9e37_79b9) >> 8;
        let mut arrays = [(0..WORDS as u32).map(noise).collect(), vec![0; WORDS], vec![0; WORDS]];
        let buffers = &mut arrays.each_mut().map(|array| bytemuck::cast_slice_mut(array));
        let report = kernel.launch(Simulator::default(), &launch, buffers, &mut String::new());
        let in_words = |report: mufu_replay::Report| {
            (report.notes.iter().map(ToString::to_string).collect(), report.hazards)
        };
        (arrays, report.map(in_words).map_err(|error| error.to_string()))
    };
    let in_order = run(false, 1, true);
    for threads in [1, 3] {
        let (arrays, report) = run(true, threads, true);
        assert_eq!(report, in_order.1, "on {threads} threads: {body}");
        assert!(arrays == in_order.0, "on {threads} threads: {body}");
        assert!(
            run(true, threads, false).0 == in_order.0,
            "unchecked, on {threads} threads: {body}"
        );
    }
    in_order
}

fn kinds((_, report): &Outcome) -> Vec<HazardKind> {
    report.as_ref().unwrap().1.iter().map(|hazard| hazard.kind).collect()
}

const OWN: &str =
    "mad.wide.u32 %rd1, %i, 4, %x; mad.wide.u32 %rd2, %i, 4, %y; ld.global.u32 %r4, [%rd1];";
const TILE: &str = ".shared .align 4 .b8 s[256]; mov.u32 %r5, s; mad.lo.u32 %r6, %r3, 4, %r5;";

#[test]
fn each_thread_knows_its_place_in_a_grid_of_any_shape() {
    let body = "mov.u32 %r4, %ctaid.z; mov.u32 %r5, %ctaid.y; mov.u32 %r6, %nctaid.y; mov.u32 %r7, %nctaid.x;
        mad.lo.u32 %r4, %r4, %r6, %r5; mad.lo.u32 %r4, %r4, %r7, %r1; mov.u32 %r5, %ntid.y; mov.u32 %r6, %tid.y;
        mad.lo.u32 %r4, %r4, %r5, %r6; mad.lo.u32 %r4, %r4, %r2, %r3; mad.wide.u32 %rd1, %r4, 4, %y;
        mov.u32 %r7, %laneid; mad.lo.u32 %r7, %r4, 32, %r7; st.global.u32 [%rd1], %r7;";
    for (grid, block) in
        [([301, 1, 1], [1, 1, 1]), ([7, 9, 5], [5, 7, 1]), ([64, 3, 1], [16, 4, 1])]
    {
        let mut launch = launch(1, 1, 0);
        (launch.grid, launch.block) = (grid, block);
        let [blocks, threads] = [grid, block].map(|extents| extents.iter().product::<u32>());
        let expected = Vec::from_iter((0..blocks * threads).map(|i| 32 * i + i % threads % 32));
        assert_eq!(run(body, &launch).0[1][..expected.len()], expected);
    }
}

#[test]
fn a_block_sees_what_earlier_ones_wrote_and_not_what_later_ones_do() {
    for (from, first_block) in [(-32, 1), (32, 0), (-32, 200), (-1024, 40)] {
        let body = format!(
            "{OWN} setp.ge.u32 %p1, %r1, {first_block}; @%p1 ld.global.u32 %r4, [%rd2 + 4 * {from}];
            add.u32 %r4, %r4, 1; st.global.u32 [%rd2], %r4;"
        );
        assert_eq!(kinds(&run(&body, &launch(BLOCKS, 32, 0))), [HazardKind::Race]);
    }
}

#[test]
fn of_blocks_that_write_one_place_the_last_wins() {
    let body = "shr.u32 %r4, %r1, 1; mad.lo.u32 %r4, %r4, 32, %r3; mad.wide.u32 %rd1, %r4, 4, %y;
        and.b32 %r5, %r1, 1; setp.eq.u32 %p1, %r5, 1; @%p1 st.global.u32 [%rd1], 7; @!%p1 st.global.u32 [%rd1], 9;";
    let outcome = run(body, &launch(BLOCKS, 32, 0));
    assert!(outcome.0[1][..BLOCKS * 16].iter().all(|&word| word == 7));
    assert_eq!(kinds(&outcome), [HazardKind::Race]);
}

#[test]
fn a_pointer_that_strays_into_another_array_reads_what_is_there_in_its_turn() {
    let stray = format!(
        "{OWN} sub.u64 %rd3, %y, %x; shr.s64 %rd3, %rd3, 8; cvt.u32.u64 %r5, %rd3; shr.u64 %rd3, %rd3, 32; cvt.u32.u64 %r6, %rd3;
        mov.b64 %rd3, {{%r5, %r6}}; shl.b64 %rd3, %rd3, 8; add.u64 %rd1, %rd1, %rd3;
        ld.global.u32 %r4, [%rd1]; add.u32 %r4, %r4, 1; st.global.u32 [%rd2 + 128], %r4;"
    );
    assert_eq!(run(&stray, &launch(BLOCKS, 32, 0)).0[1][BLOCKS * 32], BLOCKS as u32);
}

#[test]
fn a_race_between_distant_blocks_names_their_threads() {
    // The stores interleave, so that their shapes prove nothing.
    let body =
        "setp.eq.u32 %p1, %r1, 290; selp.u32 %r4, 37, %r1, %p1; mad.lo.u32 %r4, %r3, 300, %r4;
        mad.wide.u32 %rd1, %r4, 4, %y; st.global.u32 [%rd1], %i;";
    let hazards = run(body, &launch(BLOCKS, 48, 0)).1.unwrap().1;
    assert_eq!(
        Vec::from_iter(hazards[0].accesses.iter().map(|each| each.thread.block[0])),
        [37, 290]
    );
}

#[test]
fn each_block_has_shared_memory_of_its_own() {
    for index in ["xor.b32 %r7, %r3, 5;", "rem.u32 %r7, %r4, 40;", "mov.u32 %r7, 3;"] {
        let body = format!(
            "{OWN} {TILE} st.shared.u32 [%r6], %r4; bar.sync 0; {index} mad.lo.u32 %r7, %r7, 4, %r5;
            ld.shared.u32 %r8, [%r7]; bar.sync 0; red.shared.add.u32 [%r7], %r8; bar.sync 0;
            ld.shared.u32 %r4, [%r6]; st.global.u32 [%rd2], %r4;"
        );
        assert_eq!(kinds(&run(&body, &launch(BLOCKS, 40, 0))), []);
    }
}

/// In each, block 250 alone departs from what the others do.
#[test]
fn one_late_block_that_misuses_shared_memory_is_found() {
    let outcome = |store: &str, load: &str| {
        let body = format!(
            "{OWN} {TILE} .shared .align 4 .b8 t[256]; st.shared.u32 [t], 0; setp.eq.u32 %p1, %r1, 250; {store}
            mad.lo.u32 %r7, %r3, -4, %r5; {load} ld.shared.u32 %r4, [%r7 + 252]; st.global.u32 [%rd2], %r4;"
        );
        run(&body, &launch(BLOCKS, 64, 0))
    };
    let (store, barrier) = ("st.shared.u32 [%r6], %r4;", "bar.sync 0;");
    assert_eq!(kinds(&outcome(store, barrier)), []);
    assert_eq!(kinds(&outcome(store, "@!%p1 bar.sync 0;")), [HazardKind::Race]);
    assert_eq!(kinds(&outcome(&format!("@!%p1 {store}"), barrier)), [HazardKind::UnwrittenRead]);
    assert_eq!(
        kinds(&outcome(store, "bar.sync 0; @%p1 st.shared.u32 [%r6], 1;")),
        [HazardKind::Race]
    );
    let moved = |bytes| {
        outcome(
            store,
            &format!("bar.sync 0; selp.u32 %r8, {bytes}, 0, %p1; add.u32 %r7, %r7, %r8;"),
        )
    };
    assert_eq!(kinds(&moved(4)), [HazardKind::Overrun]);
    assert!(moved(260).1.unwrap_err().contains("block (250, 0, 0), thread (0, 0, 0)"));
}

#[test]
fn a_fault_leaves_the_work_of_the_blocks_before_it() {
    let body =
        format!("{OWN} st.global.u32 [%rd2], 1; setp.eq.u32 %p1, %i, 200 * 32 + 5; @%p1 trap;");
    let ([_, y, _], report) = run(&body, &launch(BLOCKS, 32, 0));
    assert!(report.unwrap_err().contains("block (200, 0, 0), thread (5, 0, 0)"));
    assert_eq!(y.iter().sum::<u32>(), 201 * 32);
}

#[test]
fn threads_that_exit_before_a_barrier_are_noted() {
    let body = format!(
        "{OWN} setp.eq.u32 %p1, %i, 99 * 64 + 1; @%p1 ret; bar.sync 0; st.global.u32 [%rd2], %r4;"
    );
    assert!(run(&body, &launch(BLOCKS, 64, 0)).1.unwrap().0[0].contains("exit"));
}

#[test]
fn atomics_end_as_they_do_in_order() {
    let updates = [
        "red.global.add.u32 [%rd3], %r4;",
        "red.global.min.s32 [%rd3], %r7;",
        "red.global.max.s32 [%rd3], %r7;",
        "red.global.max.u32 [%rd3], %r4;",
        "red.global.xor.b32 [%rd3], %r4;",
        "red.global.or.b32 [%rd3], %r4; red.global.and.b32 [%rd3], %r7;",
        "cvt.u64.u32 %rd4, %r7; red.global.add.u64 [%rd3], %rd4;",
        "cvt.rn.f32.s32 %r7, %r7; red.global.add.f32 [%rd3], %r7;",
        "red.global.inc.u32 [%rd3], 17;",
        "red.global.add.u32 [%rd3], %r4; setp.eq.u32 %p1, %i, 5000; @%p1 st.global.u32 [%y + 8], 3;",
        "atom.global.add.u32 %r7, [%rd3], 1; mad.wide.u32 %rd4, %i, 4, %z; st.global.u32 [%rd4], %r7;",
    ];
    for (update, bins) in updates.into_iter().flat_map(|update| [(update, 13), (update, 5000)]) {
        let body = format!(
            "{OWN} rem.u32 %r5, %r4, {bins}; mad.wide.u32 %rd3, %r5, 8, %y; mul.lo.u32 %r7, %r4, 777; {update}"
        );
        let ([x, y, _], _) = run(&body, &launch(BLOCKS, 100, 0));
        assert!(y.iter().any(|&word| word != 0), "{update}");
        if update == updates[0] {
            let total =
                |words: &[u32]| words.iter().fold(0, |sum: u32, &word| sum.wrapping_add(word));
            assert_eq!(total(&y), total(&x[..BLOCKS * 100]));
        }
    }
}

#[test]
fn a_thread_that_walks_along_its_row_reads_each_element() {
    let store = "st.global.u32 [%rd1 + 4], %r4;";
    for (ty, size, writes) in [("u16", 2, ""), ("u32", 4, ""), ("u64", 8, ""), ("u32", 4, store)] {
        let steps = 512 / size - usize::from(!writes.is_empty());
        let body = format!(
            "mad.wide.u32 %rd1, %i, 512, %x; mov.u32 %r4, 0; mov.u32 %r5, 0;
            again: ld.global.{ty} %rd3, [%rd1]; cvt.u32.u64 %r6, %rd3; mad.lo.u32 %r4, %r4, 3, %r6; {writes}
            add.u64 %rd1, %rd1, {size}; add.u32 %r5, %r5, 1; setp.lt.u32 %p1, %r5, {steps}; @%p1 bra again;
            mad.wide.u32 %rd2, %i, 4, %y; st.global.u32 [%rd2], %r4;"
        );
        let [x, y, _] = run(&body, &launch(WORDS / 128 / 64, 64, 0)).0;
        for (row, &sum) in bytemuck::cast_slice::<_, u8>(&x).chunks(512).zip(&y) {
            let low_word = |bytes: &[u8]| {
                bytes.iter().rfold(0, |word: u32, &byte| word << 8 | u32::from(byte))
            };
            let elements = row.chunks(size).map(low_word);
            let expected = match writes {
                "" => elements.fold(0, |sum: u32, x| sum.wrapping_mul(3).wrapping_add(x)),
                _ => (1..steps).fold(low_word(&row[..4]), |sum, _| sum.wrapping_mul(4)),
            };
            assert_eq!(sum, expected, "{ty} {writes}");
        }
    }
}

#[test]
fn a_launch_counts_the_blocks_that_are_done() {
    for (last, threads) in [(BLOCKS, 1), (BLOCKS, 3), (200, 1), (200, 3)] {
        let (done, mut launch) = (AtomicU64::new(0), launch(BLOCKS, 32, 0));
        (launch.progress, launch.threads) = (Some(&done), threads);
        let kernel = kernel(&format!("setp.eq.u32 %p1, %r1, {last}; @%p1 trap;"));
        let ran = kernel.launch(
            Simulator::default(),
            &launch,
            &mut [&mut [], &mut [], &mut []],
            &mut String::new(),
        );
        assert_eq!((ran.is_ok(), done.load(Ordering::Relaxed)), (last == BLOCKS, last as u64));
    }
}
