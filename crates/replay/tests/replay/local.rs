//! Arrays in local memory, which each lane indexes in its own way.

use mufu::{Backend, Rom, Simulator};
use mufu_replay::{Function, Options};

use crate::{map, module, run};

/// Fills the first three elements if bit 31 is set, writes at one index, and sums two elements.
fn body(bits: usize, length: u32) -> String {
    let (size, value) = (bits / 8, if bits == 64 { "%rd1" } else { "%r1" });
    let sum = match bits {
        64 => "add.u64 %rd4, %rd4, %rd5; shr.u64 %rd4, %rd4, 16; cvt.u32.u64 %r0, %rd4;",
        _ => "add.u32 %r0, %r4, %r5;",
    };
    let [first, second] = if bits == 64 { ["%rd4", "%rd5"] } else { ["%r4", "%r5"] };
    let fill =
        [0, 1, 2].map(|i| format!("@%p1 st.local.b{bits} [a+{}], {};", i * size, 70_000 << i));
    let index = |shift: u32| {
        format!(
            "shr.u32 %r2, %r1, {shift}; rem.u32 %r2, %r2, {length}; mad.wide.u32 %rd3, %r2, {size}, %rd2;"
        )
    };
    format!(
        ".local .align 8 .b8 a[256]; mov.u64 %rd2, a; mul.wide.u32 %rd1, %r1, 65536; setp.lt.s32 %p1, %r1, 0; {}
        {} setp.ne.u32 %p2, %r2, 1; @%p2 st.local.b{bits} [%rd3+{size}], {value};
        {} ld.local.b{bits} {first}, [%rd3]; ld.local.b{bits} {second}, [%rd3+{size}]; {sum}",
        fill.concat(),
        index(0),
        index(7),
    )
}

fn expected(x: u32, length: u32, scale: u64) -> u32 {
    let mut array = [0; 32];
    if x >> 31 == 1 {
        array[..3].copy_from_slice(&[70_000, 140_000, 280_000]);
    }
    if x % length != 1 {
        array[(x % length) as usize + 1] = u64::from(x) * scale;
    }
    let place = ((x >> 7) % length) as usize;
    ((array[place] + array[place + 1]) / scale) as u32
}

#[test]
fn a_lane_reads_what_it_wrote_and_zero_elsewhere() {
    let x: Vec<_> = (0..3500_u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    for (bits, scale) in [(32, 1), (64, 65536)] {
        for length in [1, 3, 8, 9, 30] {
            let ptx = module("", &body(bits, length));
            let function = Function::load(&ptx, &Options::default()).unwrap();
            let expected: Vec<_> = x.iter().map(|&x| expected(x, length, scale)).collect();
            for backend in Backend::available() {
                let found = map(&function, Simulator { rom: Rom::silicon(), backend }, &x).unwrap();
                assert!(found == expected, "{length} of {bits} bits on {backend}");
            }
        }
    }
}

#[test]
fn one_bad_index_among_good_ones_faults() {
    for access in ["ld.local.u32 %r0, [%rd2+4];", "st.local.u32 [%rd2+4], %r1;"] {
        let body = format!(
            ".local .align 4 .b8 a[32]; mov.u64 %rd1, a; mad.wide.s32 %rd2, %r1, 1, %rd1; {access}"
        );
        let with = |offset: i32| run(&module("", &body), &[0, 4, offset as u32, 8]);
        assert!(with(-4).is_ok() && with(24).is_ok());
        for (offset, problem) in [(-8, "out of bounds"), (28, "out of bounds"), (6, "misaligned")] {
            assert!(with(offset).unwrap_err().message.contains(problem), "{access} at {offset}");
        }
    }
}
