//! The text of the files in `tables/`, for programs that are installed without them.

/// The silicon's ROM, as `table,row,a0,a1,a2`.
pub const ROM_CSV: &str = include_str!("../tables/rom.csv");

/// The digests that a card gave for every operation, as JSON.
pub const DIGESTS_JSON: &str = include_str!("../tables/digests.json");

/// What each table approximates, and the rule that derives its coefficients, as TOML.
pub const SPEC_TOML: &str = include_str!("../tables/spec.toml");

/// Where the silicon departs from those rules, as TOML.
pub const ADJUSTMENTS_TOML: &str = include_str!("../tables/adjustments.toml");
