//! The text of the files in `tables/`, for programs that are installed without them.

/// The silicon's ROM, as `table,row,a0,a1,a2`.
pub const ROM_CSV: &str = include_str!("../tables/rom.csv");

/// The digests that a card gave for every operation, as JSON.
pub const DIGESTS_JSON: &str = include_str!("../tables/digests.json");
