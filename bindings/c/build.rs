//! Generates a C function for each operation of the catalog, and the header that declares them.

use std::path::PathBuf;

use model::{Format, Operation};

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets this"));
    let declarations: Vec<_> = model::operations().map(declaration).collect();
    let header = include_str!("src/mufu.h.in")
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@MAJOR@", env!("CARGO_PKG_VERSION_MAJOR"))
        .replace("@MINOR@", env!("CARGO_PKG_VERSION_MINOR"))
        .replace("@PATCH@", env!("CARGO_PKG_VERSION_PATCH"))
        .replace("@FUNCTIONS@", &declarations.join("\n\n"));
    std::fs::write(folder.join("mufu.h"), header)?;
    std::fs::write(
        folder.join("functions.rs"),
        model::operations().map(definition).collect::<String>(),
    )
}

/// An element's type in C and in Rust.
fn types(format: Format) -> (&'static str, &'static str) {
    match format {
        Format::F32 => ("float", "f32"),
        Format::F16 | Format::Bf16 => ("uint16_t", "u16"),
        Format::F16x2 | Format::Bf16x2 => ("uint32_t", "u32"),
        Format::F64 => ("double", "f64"),
    }
}

fn name(op: &Operation) -> String {
    format!("mufu_{}_{}", op.layer.name(), op.function)
}

fn each(names: &[&str], separator: &str, text: impl Fn(&str) -> String) -> String {
    names.iter().map(|name| text(name)).collect::<Vec<_>>().join(separator)
}

fn declaration(op: &Operation) -> String {
    let (c, _) = types(op.format);
    let operands = each(op.operands, ", ", |operand| format!("{c} {operand}"));
    let signature = match op.results {
        [_] => format!("{c} {}({operands})", name(op)),
        several => format!(
            "void {}({operands}, {})",
            name(op),
            each(several, ", ", |result| format!("{c} *{result}_out"))
        ),
    };
    format!("/* {op}: {} */\n{signature};", op.summary)
}

fn definition(op: &Operation) -> String {
    let (_, rust) = types(op.format);
    let operands = each(op.operands, ", ", |operand| format!("{operand}: {rust}"));
    let (layer, arguments) = (op.layer.name(), op.operands.join(", "));
    let call = format!("with_default_modes(move || model::{layer}::{}({arguments}))", op.function);
    let rest = match op.results {
        [_] => format!(") -> {rust} {{ {call} }}"),
        // A null pointer is `None`.
        several => format!(
            ", {}) {{ let ({}) = {call}; {} }}",
            each(several, ", ", |result| format!("{result}_out: Option<&mut MaybeUninit<{rust}>>")),
            several.join(", "),
            each(several, "\n", |result| format!(
                "if let Some(place) = {result}_out {{ place.write({result}); }}"
            ))
        ),
    };
    format!("#[unsafe(no_mangle)]\npub extern \"C\" fn {}({operands}{rest}\n", name(op))
}
