//! What is refused when it loads, and what is stopped as it runs.

use mufu::Simulator;
use mufu_replay::{ErrorKind, Function, Options, limits};

use crate::{FIRST_LINE, module, run};

#[track_caller]
fn fails(ptx: &str, kind: ErrorKind, words: &str) -> Option<u32> {
    let error = run(ptx, &[1, 2, 3]).unwrap_err();
    assert!(error.kind == kind && error.message.contains(words), "{error:?}");
    error.line
}

#[test]
fn what_is_not_modelled_is_refused_by_name_and_line_even_if_it_never_runs() {
    for (opcode, operands) in [
        ("multimem.st.u32", "[%rd1], %r1"),
        ("add.rn.strange.f32", "%f0, %f1, %f1"),
        ("sin.approx.f64", "%rd0, %rd1"),
        ("tex.1d.v4.f32.s32", "{%f0, %f2, %f3, %f4}, [%rd1, {%r1}]"),
    ] {
        let ptx = module("", &format!("bra over;\n{opcode} {operands};\nover:"));
        assert_eq!(fails(&ptx, ErrorKind::NotModelled, opcode), Some(FIRST_LINE + 1));
    }
    fails(&module("", "mov.u32 %r0, %pm0;"), ErrorKind::Invalid, "%pm0");
    fails(&module("", "mov.u32 %r0, %clock;"), ErrorKind::NotModelled, "a function of arrays");
}

#[test]
fn text_that_is_not_ptx_is_refused_at_its_line() {
    for (body, words) in [("add.u32 %r0, %r1, %q7;", "%q7"), ("bra nowhere;", "nowhere")] {
        assert_eq!(fails(&module("", body), ErrorKind::Invalid, words), Some(FIRST_LINE));
    }
    fails("", ErrorKind::Invalid, "");
    fails(&module("", "add.u32 %r0, %r1;"), ErrorKind::Invalid, "takes 3 operands");
}

#[test]
fn endless_work_is_stopped() {
    fails(&module("", "again: bra again;"), ErrorKind::Limit, "endless");
    let call = "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %r1; call (b), f, (a); ld.param.b32 %r0, [b]; }";
    fails(&module("", call), ErrorKind::Limit, &limits::CALL_DEPTH.to_string());
}

#[test]
fn huge_programs_are_refused() {
    fails(&module("", ".reg .b64 %many<4000000000>;"), ErrorKind::Limit, "");
    fails(&module("", ".local .b8 big[1000000000]; st.local.u8 [big], 1;"), ErrorKind::Limit, "");
    let table = ".global .b8 big[100000000000];";
    fails(&module(table, "ld.global.u8 %r0, [big];"), ErrorKind::Limit, "");
    fails(&module("", &"{".repeat(100_000)), ErrorKind::Limit, &limits::NESTING.to_string());
    fails(&" ".repeat(limits::TEXT_BYTES + 1), ErrorKind::Limit, "");
}

#[test]
fn an_access_out_of_bounds_or_out_of_line_is_a_fault() {
    let table = ".const .align 4 .b32 t[3] = {5, 6, 7};";
    let indexed = |scale| {
        format!(
            "mov.u64 %rd1, t; mad.wide.u32 %rd2, %r1, {scale}, %rd1;\nld.const.u32 %r0, [%rd2];"
        )
    };
    assert_eq!(run(&module(table, &indexed(4)), &[0, 1, 2]).unwrap(), [5, 6, 7]);
    assert_eq!(fails(&module(table, &indexed(4)), ErrorKind::Fault, ""), Some(FIRST_LINE + 1));
    fails(&module(table, &indexed(1)), ErrorKind::Fault, "align");
    let local = ".local .align 4 .b8 a[8]; mov.u64 %rd1, a; mad.wide.u32 %rd2, %r1, 4096, %rd1; st.local.u32 [%rd2], 1;";
    fails(&module("", local), ErrorKind::Fault, "");
    fails(&module("", "cvt.u64.u32 %rd1, %r0; ld.u32 %r0, [%rd1];"), ErrorKind::Fault, "");
    fails(&module("", "trap;"), ErrorKind::Fault, "trap");
}

#[test]
fn arrays_must_fit_the_signature() {
    let function = Function::load(&module("", ""), &Options::default()).unwrap();
    let map = |x: &[&[u8]], y: &mut [u8]| function.map(Simulator::default(), x, &mut [y]).is_ok();
    assert!(map(&[&[0; 8]], &mut [0; 8]));
    assert!(!map(&[&[0; 8]], &mut [0; 4]) && !map(&[&[0; 7]], &mut [0; 7]) && !map(&[], &mut []));
}
