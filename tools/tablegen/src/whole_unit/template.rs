//! What the writers of all formats share.

use mufu::Rom;
use mufu::rom::Table;

/// A file's name and contents.
pub type File = (&'static str, String);

/// Whose ROM this is, so that a file with another is never taken for the silicon's.
pub fn origin(rom: &Rom) -> String {
    let differs = |table: &Table| rom.table(*table) != Rom::silicon().table(*table);
    let changed: Vec<_> = Table::ALL.into_iter().filter(differs).map(Table::name).collect();
    match changed.is_empty() {
        true => "the silicon's ROM".into(),
        false => format!("a ROM that differs from the silicon's in {}", changed.join(", ")),
    }
}
