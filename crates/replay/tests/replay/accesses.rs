//! A kernel's loads and stores, in each pattern of lanes and each way to form an address.

use mufu::{Backend, Rom, Simulator};

use crate::{kernel, launch};

const BLOCKS: usize = 3;
/// Indices count from this row of the array, which has twice as many.
const MIDDLE: usize = 2048;
/// The index of a thread that takes no part.
const IDLE: i32 = i32::MIN;

const PATTERNS: [fn(i32) -> i32; 15] = [
    |i| i,
    |i| i - 100,
    |i| if i == 70 { 3 } else { i },
    |i| if i % 97 == 96 { IDLE } else { i },
    |i| if i % 32 == 5 { i } else { IDLE },
    |i| i % 32 + i / 32 * 40,
    |i| 2 * i - 500,
    |i| 4 * i - 2000,
    |i| 8 * (i % 256),
    |i| 3 * i - 1000,
    |i| i / 12,
    |i| if i % 256 < 3 { IDLE } else { i },
    |i| -i,
    |_| 7,
    |i| i * i % 61 - 30,
];

/// Ways from the index `%r1` to the address `%rd1`, for rows of this size.
fn addresses(size: usize) -> [String; 4] {
    let shift = size.ilog2();
    [
        format!("mad.wide.s32 %rd1, %r1, {size}, %x;"),
        format!("cvt.s64.s32 %rd1, %r1; shl.b64 %rd1, %rd1, {shift}; add.s64 %rd1, %x, %rd1;"),
        format!(
            "add.s32 %r2, %r1, {MIDDLE}; cvt.u64.u32 %rd1, %r2; add.s64 %rd1, %rd1, -{MIDDLE};
            shl.b64 %rd1, %rd1, {shift}; add.s64 %rd1, %rd1, %x;"
        ),
        format!("mul.wide.s32 %rd1, %r1, -{size}; sub.s64 %rd1, %x, %rd1;"),
    ]
}

/// Copies a row between `%rd1` and the thread's own row of `%y`. The indices are in `%z`. In later rounds, the
/// accesses' layouts are known.
fn body(address: &str, (bits, count): (usize, usize), is_store: bool, rounds: usize) -> String {
    let registers: Vec<_> = (0..count).map(|element| format!("%v{element}")).collect();
    let (vector, row) = match count {
        1 => (String::new(), registers.concat()),
        _ => (format!(".v{count}"), format!("{{{}}}", registers.join(", "))),
    };
    // Only the last round copies the right row.
    let spoil: String = registers
        .iter()
        .map(|each| format!("@%p2 not.b{} {each}, {each};", bits.max(16)))
        .collect();
    let [from, to] = if is_store { ["%rd2", "%rd1"] } else { ["%rd1", "%rd2"] };
    format!(
        ".reg .b{} %v<8>; mad.wide.u32 %rd3, %i, 4, %z; ld.global.s32 %r1, [%rd3]; {address}
        mad.wide.u32 %rd2, %i, {}, %y; setp.ne.s32 %p1, %r1, {IDLE};
        mov.u32 %r4, {rounds}; again: sub.u32 %r4, %r4, 1; setp.ne.u32 %p2, %r4, 0;
        @%p1 ld.global{vector}.u{bits} {row}, [{from}]; {spoil} @%p1 st.global{vector}.u{bits} [{to}], {row}; @%p2 bra again;",
        bits.max(16),
        bits / 8 * count,
    )
}

fn noise(length: usize, seed: u32) -> Vec<u8> {
    (0..length as u32).map(|i| ((i ^ seed).wrapping_mul(0x9e37_79b9) >> 24) as u8).collect()
}

fn check(shape @ (bits, count): (usize, usize), is_store: bool) {
    let size = bits / 8 * count;
    let in_rounds =
        |rounds| addresses(size).map(|address| kernel(&body(&address, shape, is_store, rounds)));
    let kernels = Vec::from_iter([1, 14].into_iter().flat_map(in_rounds));
    for (number, pattern) in PATTERNS.into_iter().enumerate() {
        for (threads, host_threads) in [(100, 2), (256, 1), (256, 2)] {
            let mut indices: Vec<_> = (0..(BLOCKS * threads) as i32).map(pattern).collect();
            let before = [noise(2 * MIDDLE * size, 1), noise(indices.len() * size, 1 << 20)];
            let [mut x, mut y] = before.clone();
            for (own, &index) in y.chunks_mut(size).zip(&indices).filter(|row| *row.1 != IDLE) {
                let row = &mut x[(MIDDLE as i32 + index) as usize * size..][..size];
                if is_store { row.copy_from_slice(own) } else { own.copy_from_slice(row) }
            }
            let expected = [x, y];

            let mut launch = launch(BLOCKS, threads, MIDDLE * size);
            launch.threads = host_threads;
            for (backend, kernel) in
                Backend::available().flat_map(|b| kernels.iter().map(move |k| (b, k)))
            {
                let ([mut x, mut y], z) = (before.clone(), bytemuck::cast_slice_mut(&mut indices));
                let simulator = Simulator { rom: Rom::silicon(), backend };
                kernel
                    .launch(simulator, &launch, &mut [&mut x, &mut y, z], &mut String::new())
                    .unwrap();
                assert!([x, y] == expected, "pattern {number} of {shape:?} on {backend}");
            }
        }
    }
}

fn shapes() -> impl Iterator<Item = (usize, usize)> {
    [8, 16, 32, 64]
        .into_iter()
        .flat_map(|bits| [1, 2, 4].map(|count| (bits, count)))
        .chain([(32, 8)])
}

#[test]
fn each_lane_loads_its_row() {
    shapes().for_each(|shape| check(shape, false));
}

#[test]
fn each_lane_stores_its_row_and_the_last_wins() {
    shapes().for_each(|shape| check(shape, true));
}

#[test]
fn an_asynchronous_copy_moves_all_of_its_bytes() {
    for size in [4, 8, 16] {
        let body = format!(
            ".shared .align 16 .b8 s[1600]; mov.u32 %r1, s; mad.lo.u32 %r1, %i, 16, %r1;
            mad.wide.u32 %rd1, %i, 16, %x; cp.async.ca.shared.global [%r1], [%rd1], {size}; cp.async.wait_all;
            ld.shared.v2.u64 {{%rd2, %rd3}}, [%r1]; st.global.v2.u64 [%rd1], {{%rd2, %rd3}};"
        );
        let mut x = noise(1600, 1);
        let mut expected = x.clone();
        expected.chunks_mut(16).for_each(|row| row[size..].fill(0));
        let buffers: &mut [&mut [u8]] = &mut [&mut x, &mut [], &mut []];
        kernel(&body)
            .launch(Simulator::default(), &launch(1, 100, 0), buffers, &mut String::new())
            .unwrap();
        assert!(x == expected, "{size} bytes");
    }
}

/// The message of the fault in 128 threads, whose `%x` is this far into 1,024 bytes.
fn fault(offset: usize, body: &str) -> String {
    let buffers: &mut [&mut [u8]] = &mut [&mut [0; 1024], &mut [], &mut []];
    let launch = launch(1, 128, offset);
    kernel(body)
        .launch(Simulator::default(), &launch, buffers, &mut String::new())
        .unwrap_err()
        .message
}

#[test]
fn a_dense_access_faults_at_its_first_bad_lane() {
    let store = "mad.wide.u32 %rd1, %i, 4, %x; st.global.u32 [%rd1], %i;";
    assert!(fault(600, store).contains("thread (106, 0, 0)"));
    assert!(fault(2, store).contains("misaligned"));
}

#[test]
fn an_index_wraps_at_its_own_width() {
    // Had the index not wrapped at thread 70, every address would be in the buffer.
    for (ty, first, back) in
        [("s32", 0x7fff_ffba_u64, 4 * 0x7fff_ffba_u64), ("u32", 0xffff_ffba, 4 * 0xffff_ffba)]
    {
        let body = format!(
            "add.u32 %r1, %i, {first}; mad.wide.{ty} %rd1, %r1, 4, %x; add.s64 %rd1, %rd1, -{back};
            st.global.u32 [%rd1], %i;"
        );
        assert!(fault(0, &body).contains("thread (70, 0, 0)"), "{ty}");
    }
    // A shift that overflows in 32 bits still does so.
    let shared = ".shared .align 4 .b8 s[256]; or.b32 %r1, %i, 0x40000000; shl.b32 %r1, %r1, 2;
        mov.u32 %r2, s; add.u32 %r1, %r1, %r2; st.shared.u32 [%r1], %i;";
    assert!(fault(0, shared).contains("thread (64, 0, 0)"));
}

#[test]
fn a_copy_and_a_matrix_need_their_whole_alignment() {
    let shared = ".shared .align 16 .b8 s[64]; mov.u32 %r1, s;";
    for access in [
        "cp.async.ca.shared.global [%r1], [%x + 4], 8;",
        "cp.async.ca.shared.global [%r1 + 8], [%x], 16;",
        "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1 + 8];",
        "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r1 + 4], {%r1};",
    ] {
        assert!(fault(0, &format!("{shared} {access}")).contains("misaligned"), "{access}");
    }
}

#[test]
fn a_vector_variable_is_aligned_to_its_whole_size() {
    let body = ".shared .b8 odd; .shared .v4.b32 v; st.shared.u8 [odd], 1; st.shared.v4.b32 [v], {1, 2, 3, 4};
        ld.shared.u32 %r1, [v + 12]; st.global.u8 [%x], %r1;";
    let mut x = [0];
    let buffers: &mut [&mut [u8]] = &mut [&mut x, &mut [], &mut []];
    kernel(body)
        .launch(Simulator::default(), &launch(1, 1, 0), buffers, &mut String::new())
        .unwrap();
    assert_eq!(x, [4]);
}

#[test]
fn a_launch_that_a_card_would_refuse_is_refused() {
    let run = |directive: &str, shared: usize, block| {
        let ptx = format!(
            ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() {directive} {{ .shared .b8 s[{shared}]; st.shared.u8 [s], 1; }}"
        );
        let kernel = mufu_replay::Kernel::load(&ptx, None, &Default::default())?;
        let launch = mufu_replay::Launch::new([1; 3], block, Vec::new());
        kernel.launch(Simulator::default(), &launch, &mut [], &mut String::new())
    };
    assert!(run(".maxntid 8, 8", 48 << 10, [64, 1, 1]).is_ok());
    assert!(run(".maxntid 8, 8", 1, [65, 1, 1]).unwrap_err().message.contains("64 threads"));
    assert!(run(".reqntid 64", 1, [32, 1, 1]).unwrap_err().message.contains("needs a block"));
    assert!(run("", (48 << 10) + 1, [1; 3]).unwrap_err().message.contains("static shared"));
}
