//! The arguments of `tablegen design`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use mufu_numbers::parse_real;
use mufu_tablegen::design::Rounding;
use mufu_tablegen::design::circuit::FloatType;

const FIXED_POINT_ONLY: [&str; 12] = [
    "from",
    "to",
    "index_bits",
    "widths",
    "fraction_bits",
    "input_bits",
    "offset_bits",
    "square_bits",
    "output_bits",
    "signed",
    "unsigned",
    "round",
];

#[derive(clap::Args)]
pub struct Args {
    /// An expression in x, or one of rcp, rsq, sqrt, ex2, lg2, sin, tanh, sigmoid, gelu and silu.
    /// A silicon table's name, with no option that shapes the unit, keeps that table's geometry
    #[arg(allow_hyphen_values = true)]
    pub(super) function: String,
    #[command(flatten)]
    pub(super) shape: Shape,
    #[command(flatten)]
    pub(super) area: AreaOptions,
    /// Make the result at X exactly Y
    #[arg(long, value_name = "X=Y", value_parser = pin)]
    pub(super) pin: Vec<(f64, f64)>,
    /// Never let the result move against the function
    #[arg(long)]
    pub(super) monotonic: bool,
    /// What the exported files and their declarations are called [default: the function's name]
    #[arg(long)]
    pub(super) name: Option<String>,
    /// The design's file; a search for a target puts its plot beside it [default: NAME.json]
    #[arg(long, value_name = "FILE")]
    pub(super) out: Option<PathBuf>,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The fixed-point unit")]
pub(super) struct Shape {
    /// The first input. If it is minus --to, the input is in two's complement
    #[arg(long, value_name = "A", value_parser = parse_real)]
    pub(super) from: Option<f64>,
    /// The end of the interval, one step beyond the last input
    #[arg(long, value_name = "B", value_parser = parse_real)]
    pub(super) to: Option<f64>,
    /// The table has 2^N rows [default: 6]
    #[arg(long, value_name = "N")]
    pub(super) index_bits: Option<u32>,
    /// The bits of c0, c1 and c2, sign aside; 0 leaves a term out [default: 26,16,10]
    #[arg(long, value_name = "C0,C1,C2", value_parser = triple::<u8, u32>)]
    pub(super) widths: Option<[u32; 3]>,
    /// Their fraction bits, as factors of 1, u and u² [default: as many as fit]
    #[arg(long, value_name = "C0,C1,C2", value_parser = triple::<i8, i32>)]
    pub(super) fraction_bits: Option<[i32; 3]>,
    /// [default: 23]
    #[arg(long, value_name = "N")]
    pub(super) input_bits: Option<u32>,
    /// The width of the interpolator's offset [default: the input's bits below the index, or 12]
    #[arg(long, value_name = "N")]
    pub(super) offset_bits: Option<u8>,
    /// The width of the squarer's result [default: c2's and 5 more; with --monotonic, all that fit]
    #[arg(long, value_name = "N")]
    pub(super) square_bits: Option<u8>,
    /// The width of the result, with any sign [default: 24, or c0's if less; or 2 above the target]
    #[arg(long, value_name = "N")]
    pub(super) output_bits: Option<u32>,
    /// Make the result signed [default: if the function is ever negative]
    #[arg(long, conflicts_with = "unsigned")]
    pub(super) signed: bool,
    /// Make the result unsigned
    #[arg(long)]
    pub(super) unsigned: bool,
    /// How the sum becomes the result [default: nearest]
    #[arg(long)]
    pub(super) round: Option<Rounding>,
    /// Find the smallest unit whose largest error is at most 2^-B, and plot size against accuracy. With --type it is --floor 2^-B
    #[arg(long, value_name = "B", value_parser = parse_real, conflicts_with_all = ["widths", "fraction_bits"])]
    pub(super) target_bits: Option<f64>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The smallest circuit")]
pub(super) struct AreaOptions {
    /// What the search for a target makes small [default: rom; with --type, area]
    #[arg(long, value_name = "WHAT")]
    pub(super) minimize: Option<Cost>,
    /// Design a unit that takes and gives this float type, for all its values
    #[arg(long, value_name = "TYPE", conflicts_with_all = FIXED_POINT_ONLY)]
    pub(super) r#type: Option<FloatType>,
    /// With --type: the result's type, if it is another
    #[arg(long, value_name = "TYPE", requires = "type")]
    pub(super) output_type: Option<FloatType>,
    /// With --type: subnormal inputs and results are zeros, as with PTX's .ftz
    #[arg(long, requires = "type")]
    pub(super) flush: bool,
    /// With --type: the error stays under U units in the last place; 0.5 is correct rounding
    #[arg(long, value_name = "U", value_parser = parse_real, requires = "type")]
    pub(super) target_ulps: Option<f64>,
    /// With --type: an absolute error of E passes, alone or beside --target-ulps
    #[arg(long, value_name = "E", value_parser = parse_real, requires = "type", conflicts_with = "target_bits")]
    pub(super) floor: Option<f64>,
    /// Try only this degree [default: 0, 1 and 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=2))]
    pub(super) degree: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Cost {
    /// The bits of a table of equal rows, for a quadratic interpolator
    Rom,
    /// The cells of the whole circuit, by tablegen's own estimate
    Area,
}

fn pin(text: &str) -> Result<(f64, f64)> {
    let (x, y) = text.split_once('=').context("write X=Y, such as 0=0")?;
    Ok((parse_real(x)?, parse_real(y)?))
}

/// Three numbers, each within the range of `Small`.
fn triple<Small: std::str::FromStr + Into<T>, T>(text: &str) -> Result<[T; 3]> {
    let number = |part: &str| part.trim().replace('−', "-").parse::<Small>().ok().map(Into::into);
    let numbers = text.split(',').map(number).collect::<Option<Vec<_>>>();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .context("write three small numbers, such as 26,16,10")
}
