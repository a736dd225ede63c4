//! The ways to get a sine and a cosine.

use mufu::Meaning;
use mufu_card::sincos::Source;
use mufu_formula::true_value;
use serde::Serialize;

use super::on_cpu::{self, CpuVersion};

/// The spacing of the phases in `constant_steps.cu`.
pub(super) const PHASE_STEP: f64 = 1.0 / 64.0;

/// What a recipe takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phases {
    /// Any f32, in radians.
    Radians,
    /// Any f32, in units of π.
    HalfTurns,
    /// Runs of four f32 that are [`PHASE_STEP`] apart.
    EvenlySpaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Unit,
    Table,
    Polynomial,
    Library,
    /// Only a model: no card since Volta can run it.
    BeforeVolta,
}

#[derive(Serialize)]
pub(super) struct Recipe {
    pub name: &'static str,
    pub family: Family,
    pub phases: Phases,
    /// Its phases and results are f64.
    pub doubles: bool,
    /// Its own CUDA source, which may use `common.cu` and the table's macros.
    pub code: String,
    #[serde(skip)]
    pub(super) table: Option<Table>,
    #[serde(skip)]
    shared_bytes: u32,
    /// Which of four phases' results stand for them all.
    #[serde(skip)]
    pub(super) lanes: &'static [u32],
    #[serde(skip)]
    pub(super) on_cpu: Option<CpuVersion>,
    /// The functions of CUDA's library that give its results, if it is no more than those.
    #[serde(skip)]
    pub(super) calls: &'static [&'static str],
}

/// Sines and cosines of evenly spaced angles.
pub(super) struct Table(pub Vec<[f32; 2]>);

impl Table {
    /// `entries` angles from `first`, with `per_turn` of them in a turn.
    fn new(per_turn: i32, first: i32, entries: i32) -> Self {
        let sine = |i: i32| {
            let turns = f64::from(i.rem_euclid(per_turn)) / f64::from(per_turn);
            true_value(Meaning::SinTurns, [turns, 0.0, 0.0]) as f32
        };
        Self((first..first + entries).map(|i| [sine(i), sine(i + per_turn / 4)]).collect())
    }

    fn macros(&self) -> String {
        let list =
            |show: fn(&[f32; 2]) -> String| self.0.iter().map(show).collect::<Vec<_>>().join(",");
        format!(
            "#define ENTRIES {}\n#define SINES {}\n#define COSINES {}\n#define PAIRS {}\n",
            self.0.len(),
            list(|[s, _]| format!("{s:?}f")),
            list(|[_, c]| format!("{c:?}f")),
            list(|[s, c]| format!("{{{s:?}f,{c:?}f}}"))
        )
    }
}

pub(super) const COMMON: &str = include_str!("../../recipes/common.cu");

impl Recipe {
    /// `None` for what no card since Volta can run.
    pub fn source(&self) -> Option<Source> {
        (self.family != Family::BeforeVolta).then(|| Source {
            code: [COMMON, &self.table.as_ref().map(Table::macros).unwrap_or_default(), &self.code]
                .concat(),
            doubles: self.doubles,
            shared_bytes: self.shared_bytes,
            evenly_spaced: self.phases == Phases::EvenlySpaced,
        })
    }

    fn new(name: &'static str, family: Family, parts: &[&str], on_cpu: Option<CpuVersion>) -> Self {
        let code = parts.join("\n");
        Self {
            name,
            family,
            phases: Phases::Radians,
            doubles: code.contains("double x"),
            code,
            table: None,
            shared_bytes: 0,
            lanes: &[0],
            on_cpu,
            calls: &[],
        }
    }

    /// `bytes` of shared memory for each of the table's entries.
    fn with_table(self, table: Table, bytes: u32) -> Self {
        Self { shared_bytes: bytes * table.0.len() as u32, table: Some(table), ..self }
    }

    fn taking(self, phases: Phases) -> Self {
        Self { phases, ..self }
    }
}

macro_rules! cu {
    ($file:literal) => {
        include_str!(concat!("../../recipes/", $file, ".cu"))
    };
}

/// Every recipe; `__sincosf` is the first.
#[rustfmt::skip]
pub(super) fn recipes() -> Vec<Recipe> {
    use Family::{BeforeVolta, Library, Polynomial, Unit};
    let new = Recipe::new;
    let copies = |count| format!("#define COPIES {count}\n");
    let polynomial = |[s3, c2, c4]: [f32; 3]| format!("#define S3 {s3:?}f\n#define C2 {c2:?}f\n#define C4 {c4:?}f\n\n{}", cu!("quadrant"));
    let (taylor, minimax) = (polynomial(on_cpu::TAYLOR), polynomial(on_cpu::NEAR_MINIMAX));
    // One entry more than a turn, for an angle of exactly π.
    let truncating = |name, parts: &[&str], entries, bytes| {
        new(name, Family::Table, &[&[cu!("slot")], parts].concat(), Some(on_cpu::truncating_table))
            .with_table(Table::new(1440, -720, entries), bytes)
    };
    let rounding = |name, parts: &[&str], bytes| {
        new(name, Family::Table, &[&[cu!("slot_nearest")], parts].concat(), Some(on_cpu::rounding_table))
            .with_table(Table::new(2048, 0, 2048), bytes)
    };
    let rotation = |name, angles| {
        new(name, Family::Table, &[cu!("rotation")], Some(on_cpu::rotation)).with_table(Table::new(angles, 0, angles), 8 * 16)
    };
    let library = |name, code, calls| Recipe { calls, ..new(name, Library, &[code], None) };
    let hybrid = |name, parts: &[&str], on_cpu| Recipe { lanes: &[0, 3], ..new(name, Polynomial, parts, Some(on_cpu)) };
    vec![
        new("__sincosf", Unit, &[cu!("fast")], Some(on_cpu::fast)),
        new("phase correction", Unit, &[cu!("phase_correction")], Some(on_cpu::phase_correction::<false>)),
        new("FMA remainder", Unit, &[cu!("fma_remainder")], Some(on_cpu::fma_remainder)),
        new("Cody-Waite", Unit, &[cu!("cody_waite")], Some(on_cpu::cody_waite)),
        new("small arguments", Unit, &[cu!("small_arguments")], Some(on_cpu::small_arguments)),
        new("half-turns", Unit, &[cu!("half_turns")], Some(on_cpu::half_turns)).taking(Phases::HalfTurns),
        Recipe { lanes: &[0, 1, 2, 3], ..new("constant steps", Unit, &[cu!("constant_steps")], Some(on_cpu::constant_steps)) }
            .taking(Phases::EvenlySpaced),

        truncating("1440 global", &[cu!("table_global")], 1441, 0),
        truncating("1440 __ldg", &[cu!("table_ldg")], 1441, 0),
        truncating("1440 constant", &[cu!("table_constant")], 1441, 0),
        truncating("1440 texture", &[cu!("table_texture")], 1441, 0),
        truncating("1440 shared", &[&copies(1), cu!("table_shared")], 1441, 8),
        truncating("1440 shared ×16", &[&copies(16), cu!("table_shared")], 1441, 8 * 16),
        truncating("1440 single ×32", &[cu!("table_single")], 1441 + 360, 4 * 32),
        rounding("2048 __ldg", &[cu!("table_pairs")], 0),
        rounding("2048 shared", &[&copies(1), cu!("table_shared")], 8),
        rounding("2048 shared ×8", &[&copies(8), cu!("table_shared")], 8 * 8),
        rotation("32 angles, rotated", 32),
        rotation("64 angles, rotated", 64),

        new("Taylor", Polynomial, &[&taylor, cu!("polynomial")], Some(on_cpu::taylor)),
        new("near-minimax", Polynomial, &[&minimax, cu!("polynomial")], Some(on_cpu::near_minimax)),
        new("near-minimax, half2", Polynomial, &[&minimax, cu!("half2")], None),
        new("whole-turn", Polynomial, &[cu!("whole_turn")], Some(on_cpu::whole_turn)),
        hybrid("hybrid, near-minimax", &[&minimax, cu!("polynomial"), "#define BY_UNIT 3\n", cu!("hybrid")], on_cpu::hybrid_near_minimax),
        hybrid("hybrid, whole-turn", &[cu!("whole_turn"), "#define BY_UNIT 2\n", cu!("hybrid")], on_cpu::hybrid_whole_turn),

        library("sincosf", cu!("sincosf"), &["sincosf"]),
        library("sincospif", cu!("sincospif"), &["sincospif"]).taking(Phases::HalfTurns),
        library("f64 sincos", cu!("f64_sincos"), &["sincos"]),
        library("f64 sin, cos", cu!("f64_apart"), &["sin(x)", "cos(x)"]),
        library("f64 sincospi", cu!("f64_sincospi"), &["sincospi"]).taking(Phases::HalfTurns),
        new("f64 through __sinf", Library, &[cu!("f64_cast")], Some(on_cpu::fast)),

        new("__sincosf before Volta", BeforeVolta, &[cu!("fast")], Some(on_cpu::before_volta)),
        new("phase correction before Volta", BeforeVolta, &[cu!("phase_correction")], Some(on_cpu::phase_correction::<true>)),
    ]
}
