//! Threads that wait: who gets a turn, what is a deadlock, and what is misuse.

use mufu::Simulator;
use mufu_replay::{Error, ErrorKind, Launch};

use crate::{kernel, launch};

/// `%x` has 4,096 zeros, `%r1` is the block and `%r3` the thread.
fn run_as(body: &str, launch: &Launch) -> Result<Vec<u32>, Error> {
    let mut x = vec![0_u32; 4096];
    let buffers: &mut [&mut [u8]] = &mut [bytemuck::cast_slice_mut(&mut x), &mut [], &mut []];
    kernel(body).launch(Simulator::default(), launch, buffers, &mut String::new())?;
    Ok(x)
}

fn run(body: &str, blocks: usize, threads: usize) -> Result<Vec<u32>, Error> {
    run_as(body, &launch(blocks, threads, 0))
}

#[track_caller]
fn faults(result: Result<Vec<u32>, Error>, words: &[&str]) {
    let error = result.map(drop).unwrap_err();
    let has_all = words.iter().all(|words| error.message.contains(words));
    assert!(error.kind == ErrorKind::Fault && has_all, "{error}");
}

const MBARRIER: &str = ".shared .b64 bar; mbarrier.init.shared.b64 [bar], 33; bar.sync 0;";
const SECOND_WARP: &str = "setp.ge.u32 %p1, %r3, 32;";

#[test]
fn a_deadlock_names_who_waits_where() {
    let body = format!("{SECOND_WARP}\n@%p1 bar.sync 1;\n@!%p1 bar.sync 2, 64;");
    let second =
        "PTX line 9: block (0, 0, 0), 64 threads from (32, 0, 0) to (95, 0, 0) wait at barrier 1";
    let first =
        "PTX line 10: block (0, 0, 0), 32 threads from (0, 0, 0) to (31, 0, 0) wait at barrier 2";
    faults(run(&body, 1 << 30, 96), &["deadlock", first, second]);

    let shuffle =
        "setp.eq.u32 %p1, %r3, 5; @%p1 bar.sync 0; shfl.sync.idx.b32 %r0, %r3, 0, 31, -1;";
    faults(run(shuffle, 1, 32), &["thread (5, 0, 0) waits at barrier 0", "other members"]);
}

/// A card hangs in each of these.
#[test]
fn a_barrier_with_a_count_waits_for_threads_that_have_exited() {
    faults(run(&format!("{SECOND_WARP} @%p1 exit; bar.sync 1, 64;"), 1, 64), &["deadlock"]);
    faults(run("bar.sync 1, 128;", 1, 96), &["deadlock"]);
}

#[test]
fn a_loop_that_nothing_can_end_is_a_deadlock_whatever_it_counts_or_stores() {
    let rounds = [
        "ld.volatile.global.u32 %r0, [%x];",
        "ld.global.u32 %r0, [%x];",
        "atom.global.cas.b32 %r0, [%x], 1, 2; add.u32 %r5, %r5, 1;",
        "ld.acquire.gpu.u32 %r0, [%x]; st.global.u32 [%x + 4], %r3; bar.sync 0;",
        "mov.u64 %rd1, %clock64; ld.volatile.global.u32 %r0, [%x];",
    ];
    for round in rounds {
        let body = format!(
            "again: {round} setp.eq.u32 %p1, %r0, 0; @%p1 bra again; st.global.u32 [%x + 8], %r5;"
        );
        faults(run(&body, 3, 64), &["in a loop that nothing ends", "2 more block(s)"]);
    }
    let wait = "mbarrier.arrive.shared.b64 _, [bar];
        again: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra again;";
    faults(run(&format!("{MBARRIER} {wait}"), 1 << 30, 32), &["in a loop that nothing ends"]);
}

/// Every block waits for the last, whose number is in `%r4`.
const AWAIT_THE_LAST: &str =
    "mov.u32 %r4, %nctaid.x; sub.u32 %r4, %r4, 1; setp.eq.u32 %p1, %r1, %r4;
    @%p1 st.global.u32 [%x], 7; again: LOAD %r0, [%x]; setp.eq.u32 %p1, %r0, 0; @%p1 bra again;
    mad.wide.u32 %rd1, %r1, 4, %x; st.global.u32 [%rd1 + 4], %r0;";

#[test]
fn blocks_wait_for_a_later_one_only_if_the_card_holds_them_all() {
    for (load, threads) in
        [("ld.volatile.global.u32", 1), ("ld.global.u32", 1), ("ld.global.u32", 3)]
    {
        let (body, mut launch) = (AWAIT_THE_LAST.replace("LOAD", load), launch(264, 1024, 0));
        launch.threads = threads;
        launch.grid[0] = if load.contains("volatile") { 264 } else { 9 };
        assert_eq!(
            run_as(&body, &launch).unwrap()[..=launch.grid[0] as usize],
            vec![7; launch.grid[0] as usize + 1]
        );
    }
    let body = AWAIT_THE_LAST.replace("LOAD", "ld.volatile.global.u32");
    faults(run(&body, 265, 1024), &["a card holds at most 264"]);
}

#[test]
fn a_warp_that_looks_idle_still_keeps_a_barrier_going() {
    let body = format!(
        "{SECOND_WARP} @%p1 bra count;
        watch: bar.sync 1, 64; ld.volatile.global.u32 %r0, [%x]; bar.sync 2, 64; setp.eq.u32 %p2, %r0, 0; @%p2 bra watch; ret;
        count: add.u32 %r5, %r5, 1; setp.lt.u32 %p2, %r5, 3000; @!%p2 st.global.u32 [%x], %r5;
        bar.sync 1, 64; bar.sync 2, 64; @%p2 bra count;"
    );
    assert_eq!(run(&body, 1, 64).unwrap()[0], 3000);
}

#[test]
fn a_long_loop_that_only_computes_keeps_the_blocks_in_order() {
    let body = "again: add.u32 %r5, %r5, 1; setp.lt.u32 %p1, %r5, 5000; setp.eq.and.u32 %p1, %r1, 0, %p1; @%p1 bra again;
        atom.global.add.u32 %r0, [%x], 1; mad.wide.u32 %rd1, %r1, 4, %x; st.global.u32 [%rd1 + 4], %r0;";
    assert_eq!(run(body, 3, 1).unwrap()[..4], [3, 0, 1, 2]);
}

const SLEEP: &str = "{ mov.u32 %r6, %clock; nap: mov.u32 %r7, %clock; sub.u32 %r7, %r7, %r6;
    setp.lt.u32 %p3, %r7, 50000; @%p3 bra nap; }";

#[test]
fn threads_may_sleep_by_the_clock_many_times_and_between_polls() {
    let many = format!(
        "again: {SLEEP} add.u32 %r5, %r5, 1; setp.lt.u32 %p1, %r5, 400; @%p1 bra again; st.global.u32 [%x], %r5;"
    );
    assert_eq!(run(&many, 1, 32).unwrap()[0], 400);

    let body = AWAIT_THE_LAST.replace("LOAD", &format!("{SLEEP} ld.volatile.global.u32"));
    assert_eq!(run(&body, 3, 1).unwrap()[..4], [7; 4]);
    faults(run(&body.replace("[%x], 7", "[%x], 0"), 3, 1), &["in a loop that nothing ends"]);
}

#[test]
fn threads_that_give_up_after_some_tries_all_get_a_lock() {
    let body =
        "again: atom.global.cas.b32 %r0, [%x], 0, 1; setp.eq.u32 %p1, %r0, 0; @%p1 bra locked;
        add.u32 %r5, %r5, 1; setp.lt.u32 %p1, %r5, 1000; @%p1 bra again; ret;
        locked: red.global.add.u32 [%x + 4], 1; atom.global.exch.b32 %r0, [%x], 0;";
    assert_eq!(run(body, 1, 64).unwrap()[..2], [0, 64]);
}

#[test]
fn a_wait_that_counts_in_local_memory_lets_other_blocks_run() {
    let count = "{ .local .b32 tries; ld.local.u32 %r5, [tries]; add.u32 %r5, %r5, 1; st.local.u32 [tries], %r5; }
        setp.gt.u32 %p2, %r5, 1000; @%p2 trap; ld.volatile.global.u32";
    assert_eq!(run(&AWAIT_THE_LAST.replace("LOAD", count), 3, 1).unwrap()[..4], [7; 4]);
}

#[test]
fn a_tree_of_shuffles_keeps_its_place_among_the_others_across_a_branch() {
    let side = |op| {
        let stage = |value, distance| {
            format!(
                "shfl.sync.bfly.b32 %r0, {value}, {distance}, 31, -1; {op}.u32 {value}, {value}, %r0;"
            )
        };
        [stage("%r4", 2), stage("%r5", 2), stage("%r4", 1), stage("%r5", 1)].concat()
    };
    let body = format!(
        "mul.lo.u32 %r4, %r3, %r3; add.u32 %r5, %r3, 100; and.b32 %r0, %r3, 1; setp.eq.u32 %p1, %r0, 0; @%p1 bra even;
        {} bra over; even: {} over: mad.wide.u32 %rd1, %r3, 8, %x; st.global.v2.u32 [%rd1], {{%r4, %r5}};",
        side("add"),
        side("sub")
    );
    // Thread 1 adds the sum of 1 and 3 to the difference of 0 and 2.
    assert_eq!(run(&body, 1, 32).unwrap()[2..4], [1 + 9 - 4, 101 + 103 - 2]);
}

#[test]
fn misuse_is_a_fault() {
    let cases = [
        ("bar.sync %r2;", "no barrier 64"),
        ("add.u32 %r0, %r2, 1; bar.sync 0, %r0;", "for 65 threads"),
        ("barrier.cluster.wait;", "has not arrived"),
        ("barrier.cluster.arrive; barrier.cluster.arrive;", "arrives twice"),
        ("mbarrier.arrive.shared.b64 _, [bar], 34;", "more arrivals"),
        (
            "mbarrier.inval.shared.b64 [bar]; mbarrier.arrive.shared.b64 _, [bar];",
            "never initialised",
        ),
        ("mbarrier.init.shared.b64 [bar], 0;", "cannot count 0"),
        ("mbarrier.init.b64 [%x], 1;", "must be in shared memory"),
        ("mov.u32 %r0, bar; ld.shared.u32 %r0, [%r0 - 4];", "byte -4 of shared memory"),
        (
            "mapa.shared::cluster.u32 %r0, bar, 1; ld.shared::cluster.u32 %r0, [%r0];",
            "beyond shared memory",
        ),
        ("cp.async.bulk.global.shared::cta.bulk_group [%x], [bar], 8;", "no multiple of 16"),
        ("cp.async.bulk.global.shared::cta.bulk_group [%x], [bar], 16;", "out of bounds"),
    ];
    for (body, words) in cases {
        faults(run(&format!("{MBARRIER} {body}"), 1, 64), &[words]);
    }
}

#[test]
fn a_launch_may_choose_the_clusters() {
    let read_the_first = ".shared .b32 word; st.shared.u32 [word], %r1; barrier.cluster.arrive; barrier.cluster.wait;
        mapa.shared::cluster.u32 %r0, word, 0; ld.shared::cluster.u32 %r0, [%r0];
        mad.wide.u32 %rd1, %i, 4, %x; st.global.u32 [%rd1], %r0;";
    let body = format!("{read_the_first} barrier.cluster.arrive; barrier.cluster.wait;");
    let mut launch = launch(60, 1, 0);
    launch.cluster = Some([3, 1, 1]);
    for threads in [1, 4] {
        launch.threads = threads;
        assert_eq!(
            run_as(&body, &launch).unwrap()[..60],
            Vec::from_iter((0..60).map(|block| block / 3 * 3))
        );
    }
    // The last block to arrive goes on first, so it is the next that finds the first one gone.
    faults(run_as(read_the_first, &launch), &["block (1, 0, 0)", "block 0, which has exited"]);
    for cluster in [[7, 1, 1], [20, 1, 1], [0, 1, 1]] {
        launch.cluster = Some(cluster);
        assert_eq!(run_as(&body, &launch).unwrap_err().kind, ErrorKind::Invalid);
    }
}

#[test]
fn a_trace_follows_a_thread_that_waits_for_a_later_block() {
    let (kernel, x) = (kernel(&AWAIT_THE_LAST.replace("LOAD", "ld.volatile.global.u32")), [0; 64]);
    let traced = kernel.trace(Simulator::default(), &launch(5, 1, 0), &[&x, &[], &[]], (0, 8));
    let (thread, steps) = traced.unwrap().unwrap();
    let loads = steps.iter().filter(|step| step.instruction == "ld.u32");
    let loaded = Vec::from_iter(loads.map(|step| step.results[0].bits));
    assert_eq!((thread.block, loaded[0], loaded[loaded.len() - 1]), ([1, 0, 0], 0, 7));
}
