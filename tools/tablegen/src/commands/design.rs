//! `tablegen design`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use mufu::rom::Table;
use mufu_files::say;
use mufu_numbers::{grouped, parse_real, significant};
use mufu_program::{Exit, print_json};
use mufu_tablegen::design::{
    Demands, Design, Output, Request, Rounding, Score, Unit, built_in, smallest,
};
use serde_json::json;

#[derive(clap::Args)]
pub struct Args {
    /// An expression in x, or one of rcp, rsq, sqrt, ex2, lg2, sin, tanh, sigmoid, gelu and silu.
    /// A silicon table's name, with no option that shapes the unit, keeps that table's geometry
    #[arg(allow_hyphen_values = true)]
    function: String,
    #[command(flatten)]
    shape: Shape,
    /// Make the result at X exactly Y
    #[arg(long, value_name = "X=Y", value_parser = pin)]
    pin: Vec<(f64, f64)>,
    /// Never let the result move against the function
    #[arg(long)]
    monotonic: bool,
    /// What the exported files and their declarations are called [default: the function's name]
    #[arg(long)]
    name: Option<String>,
    /// The design's file; --target-bits puts its plot beside it [default: NAME.json]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The fixed-point unit")]
struct Shape {
    /// The first input. If it is minus --to, the input is in two's complement
    #[arg(long, value_name = "A", value_parser = parse_real)]
    from: Option<f64>,
    /// The end of the interval, one step beyond the last input
    #[arg(long, value_name = "B", value_parser = parse_real)]
    to: Option<f64>,
    /// The table has 2^N rows [default: 6]
    #[arg(long, value_name = "N")]
    index_bits: Option<u32>,
    /// The bits of c0, c1 and c2, sign aside [default: 26,16,10]
    #[arg(long, value_name = "C0,C1,C2", value_parser = triple::<u8, u32>)]
    widths: Option<[u32; 3]>,
    /// Their fraction bits, as factors of 1, u and u² [default: as many as fit]
    #[arg(long, value_name = "C0,C1,C2", value_parser = triple::<i8, i32>)]
    fraction_bits: Option<[i32; 3]>,
    /// [default: 23]
    #[arg(long, value_name = "N")]
    input_bits: Option<u32>,
    /// The width of the interpolator's offset [default: the input's bits below the index, or 12]
    #[arg(long, value_name = "N")]
    offset_bits: Option<u8>,
    /// The width of the squarer's result [default: c2's and 5 more; with --monotonic, all that fit]
    #[arg(long, value_name = "N")]
    square_bits: Option<u8>,
    /// The width of the result, with any sign [default: 24, or c0's if less; or 2 above the target]
    #[arg(long, value_name = "N")]
    output_bits: Option<u32>,
    /// Make the result signed [default: if the function is ever negative]
    #[arg(long, conflicts_with = "unsigned")]
    signed: bool,
    /// Make the result unsigned
    #[arg(long)]
    unsigned: bool,
    /// How the sum becomes the result [default: nearest]
    #[arg(long)]
    round: Option<Rounding>,
    /// Find the smallest ROM whose largest error is at most 2^-B, and plot size against accuracy
    #[arg(long, value_name = "B", value_parser = parse_real, conflicts_with_all = ["widths", "fraction_bits"])]
    target_bits: Option<f64>,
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

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let demands = Demands { pins: args.pin.clone(), monotonic: args.monotonic };
    let known = built_in(&args.function)?.is_some();
    let name = args.name.clone().unwrap_or(if known {
        args.function.to_ascii_lowercase()
    } else {
        "design".into()
    });
    let path = args.out.clone().unwrap_or_else(|| format!("{name}.json").into());
    let table = Table::named(&args.function).filter(|_| args.shape == Shape::default());

    let (mut plot, mut files) = (None, Vec::new());
    let design = if let Some(table) = table {
        Design::search(Unit { name, ..Unit::silicon(table)? }, &demands)?
    } else if let Some(target) = args.shape.target_bits {
        ensure!((-500.0..500.0).contains(&target), "--target-bits {target} is out of range");
        let svg = path.with_extension("svg");
        ensure!(svg != path, "{} is the name of the plot; end --out in .json", svg.display());
        let mut request = request(args, name, 24)?;
        if args.shape.output_bits.is_none() {
            request.output_bits = request.output_bits_for(target)?;
        }
        let found = smallest(&request, args.shape.index_bits, target, &demands)?;
        plot = Some(svg.display().to_string());
        files.push((svg, found.chart().to_svg()?));
        found.design
    } else {
        let widths = args.shape.widths.unwrap_or([26, 16, 10]);
        let request = request(args, name, widths[0].clamp(2, 24))?;
        Design::fixed_point(&request, args.shape.index_bits.unwrap_or(6), widths, &demands)?
    };
    let score = design.score()?;
    let silicon = table.map(|table| Design::silicon(table)?.score()).transpose()?;
    files.push((path.clone(), design.to_json()?));
    mufu_files::write_all(&files)?;

    let file = path.display().to_string();
    if json {
        print_json(
            &json!({"unit": design.unit, "score": score, "silicon": silicon, "file": file, "plot": plot}),
        )?;
    } else {
        print(&design.unit, score, silicon)?;
        say!("Wrote {file}{}", plot.map_or(String::new(), |plot| format!(" and {plot}")))?;
    }
    Ok(Exit::Done)
}

fn request(args: &Args, name: String, default_output_bits: u32) -> Result<Request> {
    let shape = &args.shape;
    let (function, from, to) = match built_in(&args.function)? {
        Some((function, from, to)) => (function, Some(from), Some(to)),
        None => (args.function.clone().try_into()?, None, None),
    };
    let (from, to) = shape
        .from
        .or(from)
        .zip(shape.to.or(to))
        .context("an expression needs an interval: give --from and --to")?;
    Ok(Request {
        name,
        function,
        from,
        to,
        input_bits: shape.input_bits.unwrap_or(23),
        offset_bits: shape.offset_bits.map(Into::into),
        square_bits: shape.square_bits.map(Into::into),
        wide_square: args.monotonic,
        output_bits: shape.output_bits.unwrap_or(default_output_bits),
        signed: (shape.signed || shape.unsigned).then_some(shape.signed),
        round: shape.round.unwrap_or(Rounding::Nearest),
        fraction_bits: shape.fraction_bits,
    })
}

fn print(unit: &Unit, score: Score, silicon: Option<Score>) -> Result<()> {
    let (from, to) = (unit.spans[0].from, unit.spans[unit.spans.len() - 1].to);
    let [c0, c1, c2] = unit.grid(0).bits;
    let result = match unit.output {
        Output::Float { .. } => "a truncated f32".into(),
        Output::Fixed { bits, fraction_bits, signed, .. } => {
            format!(
                "{bits} bits, {}signed, in units of 2^{}",
                if signed { "" } else { "un" },
                -fraction_bits
            )
        }
    };
    say!(
        "{} on [{from}, {to}), {} inputs; the result is {result}",
        unit.function,
        grouped(score.inputs.into())
    )?;
    say!(
        "{} rows of {c0}, {c1} and {c2} bits; {} bits of offset and {} of square",
        unit.rows(),
        unit.offset_bits,
        unit.square_bits
    )?;
    let line = |label: &str, show: fn(Score) -> String| {
        let theirs = silicon.map_or(String::new(), |score| format!("silicon: {}", show(score)));
        say!("{}", format!("  {label:<22}{:<44}{theirs}", show(score)).trim_end())
    };
    line("good bits", |s| format!("{:.2}", s.good_bits))?;
    line("largest error", |s| {
        format!(
            "{} ({:.3} ulp) at x = {}",
            significant(s.largest_error, 4),
            s.largest_error_ulps,
            significant(s.largest_error_at, 8)
        )
    })?;
    line("mean error", |s| significant(s.mean_error, 4))?;
    line("exactly rounded", |s| format!("{:.2}%", 100.0 * s.exactly_rounded))?;
    line("monotonicity breaks", |s| grouped(s.monotonicity_breaks))?;
    Ok(line("ROM bits", |s| grouped(s.rom_bits))?)
}
