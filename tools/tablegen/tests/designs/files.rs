//! What `tablegen` refuses to read, and that a failure replaces no file.

use std::fs;
use std::path::Path;
use std::process::Command;

use clap::ValueEnum;
use mufu_tablegen::design::from_json;
use mufu_tablegen::export::{Format, files};
use mufu_tablegen::expression::Expression;
use mufu_tablegen::silicon::Spec;
use serde_json::Value;

use crate::folder::Folder;

#[track_caller]
fn assert_refused(folder: &Path, arguments: &str, cause: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tablegen"));
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && message.contains(cause), "{message}");
}

#[test]
fn an_export_that_fails_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sin.csv"), "precious").unwrap();
    fs::create_dir(folder.path().join("sin.h")).unwrap();
    assert_refused(folder.path(), "export sin --out .", "sin.h: it is a folder");
    assert_eq!(fs::read(folder.path().join("sin.csv")).unwrap(), b"precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn refusals_name_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    assert_refused(path, "export cos --out .", "cos reads sin's table");
    assert_refused(path, "design x*x --from 0 --to 1 --target-bits 8 --out p.svg", "the plot");
    assert_eq!(fs::read_dir(path).unwrap().count(), 0);
    fs::write(path.join("big.json"), vec![b' '; 3 << 20]).unwrap();
    assert_refused(path, "export big.json --out .", "over the limit of 2 MB");
}

#[test]
fn a_reversed_span_is_refused() {
    let spec = mufu::tables::SPEC_TOML.replacen("from = 1, to = 2", "from = 2, to = 1", 1);
    let error = Spec::from_toml(&spec).err().unwrap();
    assert!(format!("{error:#}").starts_with("rcp: a span runs from 2 to 1"), "{error:#}");
}

#[test]
fn an_expression_nests_32_deep() {
    let nested = |depth| format!("{}x{}", "sin(".repeat(depth), ")".repeat(depth));
    assert!(Expression::try_from(nested(32)).is_ok());
    assert!(Expression::try_from(nested(33)).is_err());
}

/// The JSON pointers of the numbers in a value; in a long list, those of its first entry.
fn numbers(value: &Value, position: &str) -> Vec<String> {
    let within = |key: &dyn std::fmt::Display, value| numbers(value, &format!("{position}/{key}"));
    match value {
        Value::Number(_) => vec![position.into()],
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| within(key, value)).collect()
        }
        Value::Array(list) if position == "/rows" || position == "/range/cases" => {
            within(&0, &list[0])
        }
        Value::Array(list) => {
            list.iter().enumerate().flat_map(|(i, value)| within(&i, value)).collect()
        }
        _ => vec![],
    }
}

fn with(
    file: &Value,
    position: &str,
    number: i64,
) -> anyhow::Result<Box<dyn mufu_tablegen::design::Design>> {
    let mut file = file.clone();
    *file.pointer_mut(position).unwrap() = number.into();
    from_json(&file.to_string())
}

fn designed(request: &str) -> Value {
    let folder = Folder::new();
    folder.json(&format!("design {request} --name d"));
    folder.json("export d.json --format json --out again");
    assert_eq!(folder.read("again/d.json"), folder.read("d.json"));
    serde_json::from_str(&folder.read("d.json")).unwrap()
}

const DAMAGE: [i64; 14] =
    [-300, -1, 0, 1, 2, 7, 16, 24, 30, 33, 64, i32::MAX as i64, u32::MAX as i64, i64::MIN];

#[test]
fn a_file_opens_as_it_was_written_and_a_damaged_one_is_refused_or_exported() {
    let file = designed("gelu --input-bits 9 --target-bits 10 --minimize area --degree 2");
    assert_eq!(file["version"], 2);
    let opened = numbers(&file, "")
        .into_iter()
        .flat_map(|position| DAMAGE.map(|value| with(&file, &position, value)));
    for design in opened.flatten() {
        assert!(Format::value_variants().iter().all(|&format| files(&*design, format).is_ok()));
    }
    for (position, value, message) in [
        ("/version", 4, "reads version 1 to 3"),
        ("/rows/0/0", 30, "row 0 does not start"),
        ("/rows/0/5", 1 << 29, "row 0 is too wide"),
        ("/datapath/guard_bits", 64, "out of range"),
    ] {
        assert!(
            with(&file, position, value).err().unwrap().to_string().contains(message),
            "{position}"
        );
    }
}

#[test]
fn so_is_one_with_a_range_reduction() {
    let in_ulps =
        ["exp", "cbrt", "log", "sin(x)"].map(|function| format!("{function} --target-ulps 2"));
    let absolute =
        ["lg2 --target-ulps 1", "sinpi", "sigmoid"].map(|start| format!("{start} --target-bits 8"));
    for request in in_ulps.into_iter().chain(absolute) {
        let file = designed(&format!("{request} --type f16 --degree 1"));
        assert_eq!(file["version"], 3);
        for position in numbers(&file["range"], "/range") {
            for design in DAMAGE.into_iter().filter_map(|value| with(&file, &position, value).ok())
            {
                assert!(files(&*design, Format::C).is_ok());
                assert_eq!(design.netlist().evaluate(&[0, 0x3c01, 0xffff]).len(), 3);
            }
        }
        assert!(
            with(&file, "/range/cases/0/last", 0x7fff)
                .err()
                .unwrap()
                .to_string()
                .contains("overlap")
        );
    }
}
