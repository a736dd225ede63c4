//! Names, and the agreement of an operation's several faces.

use mufu::{Layer, Simulator, find, operations};

#[test]
fn every_spelling_finds_its_own_operation() {
    for op in operations() {
        for name in op.aliases.iter().chain([&op.name]) {
            assert_eq!(find(&name.to_uppercase()), Ok(op));
            assert_eq!(find(&name.to_lowercase()), Ok(op));
        }
    }
    assert_eq!(find("ex2").unwrap().name, "ex2.approx.f32");
    assert_eq!(find("MUFU.EX2").unwrap().name, "ex2.approx.ftz.f32");
}

#[test]
fn function_names_follow_the_rule() {
    for op in operations() {
        let name = op.name.strip_prefix("mufu.").filter(|_| op.layer == Layer::Sass);
        assert_eq!(op.function, name.unwrap_or(op.name).replace("__", "fast_").replace('.', "_"));
    }
}

#[test]
fn operations_with_the_same_results_agree_in_all_but_name() {
    for a in operations() {
        for b in operations().filter(|b| b.same_results_as(a)) {
            assert_eq!((a.format, a.operands, a.meanings), (b.format, b.operands, b.meanings));
        }
    }
    assert!(find("__sinf").unwrap().same_results_as(find("sin").unwrap()));
    assert!(!find("__expf").unwrap().same_results_as(find("__expf.ftz").unwrap()));
}

#[test]
fn an_unknown_name_gets_advice() {
    let advice = |name: &str| find(name).unwrap_err().to_string();
    assert!(advice("sinf").contains("library function, which is not in the catalog; __sinf is"));
    assert!(advice("ex2.aprox.ftz.f32").contains("nearest are ex2.approx.ftz.f32,"));
    assert!(advice(&"é".repeat(10_000)).contains("nearest"));
    assert!(advice("").contains("nearest"));
}

#[test]
fn a_trace_ends_in_the_models_result() {
    let simulator = Simulator::default();
    let words = [0, 1, 0x3f80_0000, 0xc30a_0000, 0x7f00_0000, 0x7fc0_0000, 0x0000_3c00];
    for op in operations() {
        for operands in words.into_iter().flat_map(|a| words.map(|b| [a, b, a])) {
            let trace = simulator.trace(op, operands);
            let results: Vec<_> = trace.results().iter().map(|value| value.bits).collect();
            assert_eq!(results, simulator.evaluate(op, operands)[..op.results.len()], "{op}");
        }
    }
}
