//! What `tablegen` refuses to read, and that a failure replaces no file.

use std::fs;
use std::path::Path;
use std::process::Command;

use mufu_tablegen::expression::Expression;
use mufu_tablegen::silicon::Spec;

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
