//! Seeded properties of the reader and the executor, on random programs.

use mufu::Simulator;
use mufu_replay::{Function, Options};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::{map, module, run};

/// A statement on the registers `%r0` to `%r3`. An `if` or a `repeat` holds others.
#[derive(Clone, Debug)]
enum Statement {
    Compute {
        operation: usize,
        registers: [usize; 3],
    },
    IfLess {
        registers: [usize; 2],
        body: Vec<Statement>,
    },
    /// It runs one to four times, by the register's low bits.
    Repeat {
        register: usize,
        body: Vec<Statement>,
    },
}

type Operation = (&'static str, fn(u32, u32) -> u32);

const OPERATIONS: [Operation; 5] = [
    ("add.u32", u32::wrapping_add),
    ("sub.u32", u32::wrapping_sub),
    ("mul.lo.u32", u32::wrapping_mul),
    ("xor.b32", |a, b| a ^ b),
    ("max.u32", u32::max),
];

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let compute = (0..OPERATIONS.len(), [0..4_usize, 0..4, 0..4])
        .prop_map(|(operation, registers)| Statement::Compute { operation, registers });
    let statement = compute.prop_recursive(3, 24, 4, |inner| {
        let body = prop::collection::vec(inner, 0..4);
        prop_oneof![
            ([0..4_usize, 0..4], body.clone())
                .prop_map(|(registers, body)| Statement::IfLess { registers, body }),
            (0..4_usize, body).prop_map(|(register, body)| Statement::Repeat { register, body }),
        ]
    });
    prop::collection::vec(statement, 1..8)
}

fn text(statements: &[Statement]) -> String {
    let one = |statement: &Statement| match statement {
        Statement::Compute { operation, registers: [d, a, b] } => {
            format!("{} %r{d}, %r{a}, %r{b};\n", OPERATIONS[*operation].0)
        }
        Statement::IfLess { registers: [a, b], body } => {
            format!("{{ setp.lt.u32 %p1, %r{a}, %r{b}; @!%p1 bra over;\n{} over: }}", text(body))
        }
        Statement::Repeat { register, body } => format!(
            "{{ .reg .s32 %n; and.b32 %n, %r{register}, 3; again:\n{} \
             sub.s32 %n, %n, 1; setp.ge.s32 %p1, %n, 0; @%p1 bra again; }}",
            text(body)
        ),
    };
    statements.iter().map(one).collect()
}

fn program(statements: &[Statement]) -> String {
    let end = "xor.b32 %r0, %r0, %r1; add.u32 %r0, %r0, %r2; xor.b32 %r0, %r0, %r3;";
    module("", &format!("shr.u32 %r2, %r1, 7; mov.u32 %r3, 77777;\n{}{end}", text(statements)))
}

fn interpret(statements: &[Statement], r: &mut [u32; 4]) {
    for statement in statements {
        match statement {
            Statement::Compute { operation, registers: [d, a, b] } => {
                r[*d] = OPERATIONS[*operation].1(r[*a], r[*b])
            }
            Statement::IfLess { registers: [a, b], body } if r[*a] < r[*b] => interpret(body, r),
            Statement::IfLess { .. } => (),
            Statement::Repeat { register, body } => {
                (0..=r[*register] & 3).for_each(|_| interpret(body, r))
            }
        }
    }
}

const DAMAGE: [&str; 16] = [
    "",
    "{",
    "}",
    ";",
    ",",
    "[",
    "-",
    "%rd1",
    "%p1",
    "%f1",
    ".f64",
    ".pred",
    "@",
    "é",
    "ret;",
    "99999999999999999999",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_tile_gives_what_each_thread_would(
        statements in statements(),
        x in prop::collection::vec(any::<u32>(), 0..300),
    ) {
        let alone = |&x: &u32| {
            let mut r = [0, x, x >> 7, 77777];
            interpret(&statements, &mut r);
            (r[0] ^ r[1]).wrapping_add(r[2]) ^ r[3]
        };
        prop_assert_eq!(run(&program(&statements), &x).unwrap(), x.iter().map(alone).collect::<Vec<_>>());
    }

    #[test]
    fn damaged_text_runs_or_is_refused_at_one_of_its_lines(
        statements in statements(),
        at in any::<Index>(),
        cut in 0..6_usize,
        damage in prop::sample::select(&DAMAGE[..]),
    ) {
        let mut ptx = program(&statements);
        let start = at.index(ptx.len() - cut);
        ptx.replace_range(start..start + cut, damage);
        let ran = Function::load(&ptx, &Options::default()).and_then(|f| map(&f, Simulator::default(), &[5]));
        if let Err(error) = ran {
            prop_assert!(!error.message.is_empty());
            prop_assert!(error.line.is_none_or(|line| (1..=ptx.lines().count()).contains(&(line as usize))));
        }
    }
}
