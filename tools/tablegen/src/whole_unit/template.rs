//! What the writers of all formats share.

use mufu::Rom;
use mufu::rom::Table;

/// A file's name and contents.
pub type File = (&'static str, String);

/// A template with each `@KEY@` replaced.
pub fn fill(template: &str, values: &[(&str, String)]) -> String {
    let replace =
        |text: String, (key, value): &(&str, String)| text.replace(&format!("@{key}@"), value);
    values.iter().fold(template.into(), replace)
}

/// Whose ROM this is, so that a file with another is never taken for the silicon's.
pub fn origin(rom: &Rom) -> String {
    let differs = |table: &Table| rom.table(*table) != Rom::silicon().table(*table);
    let changed: Vec<_> = Table::ALL.into_iter().filter(differs).map(Table::name).collect();
    match changed.is_empty() {
        true => "the silicon's ROM".into(),
        false => format!("a ROM that differs from the silicon's in {}", changed.join(", ")),
    }
}
