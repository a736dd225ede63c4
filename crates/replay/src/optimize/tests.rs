//! The rewrites take place where they should. That they change no bit is tested from outside.

use crate::assemble::{Reading, assemble};
use crate::form::cooperation::WarpOp;
use crate::form::op::{FloatOp, Op};
use crate::form::program::{Action, Effect, Routine};
use crate::read::{
    lower::{Placement, lower},
    parse,
};

/// The body takes `%r1` and gives `%r0`.
fn optimized(body: &str) -> Routine {
    let ptx = format!(
        ".version 8.0\n.target sm_90\n.address_size 64
        .func (.reg .b32 %r0) f(.reg .b32 %r1) {{
            .reg .b32 %x<4>; .reg .b64 %a; .reg .pred %p; {body} ret;
        }}"
    );
    let module = parse(&ptx).unwrap();
    let mut program =
        lower(&module, module.choose(None, false).unwrap(), &Placement::alone(&module)).unwrap();
    assemble(&mut program, &module, "", &Reading::default()).unwrap();
    super::function(&program, &[]).remove(0)
}

#[test]
fn the_square_in_an_odd_polynomial_is_coarse() {
    let routine = optimized(
        "mul.f32 %x0, %r1, %r1; fma.rn.f32 %x1, 0f3c000000, %x0, 0fbe000000;
        fma.rn.f32 %x2, %x0, %r1, 0f00000000; fma.rn.f32 %r0, %x1, %x2, %r1;",
    );
    let first = routine.basic_blocks[0].instructions[0].op();
    assert!(matches!(first, Some(Op::Float(FloatOp::CoarseSquare, ..))), "{first:?}");
}

#[test]
fn a_loop_that_is_written_out_is_still_a_detour() {
    let routine = optimized(
        ".local .align 4 .b8 words[16]; mov.u32 %r0, 0; setp.lt.u32 %p, %r1, 100; @%p bra over;
        mov.u64 %a, words; mov.u32 %x0, 0;
        again: st.local.u32 [%a], %r1; add.u64 %a, %a, 4; add.u32 %x0, %x0, 1;
        setp.ne.u32 %p, %x0, 4; @%p bra again;
        ld.local.u32 %r0, [words]; over:",
    );
    assert!(!routine.loop_heads().contains(&true));
    assert_eq!(routine.detours()[0], [false, true]);
}

#[test]
fn a_kernel_indexes_its_array_and_reduces_in_one_tree() {
    let stages = [16, 8, 4, 2, 1].map(|distance| {
        format!("shfl.sync.down.b32 %y|%p, %x, {distance}, 31, -1; add.f32 %x, %x, %y;")
    });
    let ptx = format!(
        ".version 8.0\n.target sm_90\n.address_size 64
        .entry k(.param .u64 array) {{
            .reg .b32 %i, %x, %y; .reg .b64 %a; .reg .pred %p;
            ld.param.u64 %a, [array]; mov.u32 %i, %ctaid.x; mad.wide.s32 %a, %i, 4, %a;
            ld.global.b32 %x, [%a]; {} st.global.b32 [%a], %x; ret;
        }}",
        stages.concat()
    );
    let module = parse(&ptx).unwrap();
    let mut program =
        lower(&module, module.choose(None, true).unwrap(), &Placement::alone(&module)).unwrap();
    assemble(&mut program, &module, "", &Reading::default()).unwrap();
    let routine = super::kernel(&program).remove(0);
    let actions: Vec<_> = routine.instructions().map(|(_, each)| &each.action).collect();
    let [_, _, Action::Effect(Effect::Warp(WarpOp::Tree(tree))), _] = actions[..] else {
        panic!("{actions:?}")
    };
    assert_eq!(tree.distances, 31);
}
