//! `tablegen design`.

mod args;
mod print;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
pub use args::Args;
use args::{Cost, Shape};
use mufu::rom::Table;
use mufu_files::say;
use mufu_program::{Exit, print_json};
use mufu_tablegen::design::circuit::{FixedInput, FloatPorts, Found, Target, Wish, least_area};
use mufu_tablegen::design::table::{Request, TableDesign, Unit, smallest};
use mufu_tablegen::design::{Demands, Design, Rounding, built_in};
use mufu_tablegen::export::diagram_in_text;
use mufu_tablegen::expression::Expression;
use serde_json::{Value, json};

const DEFAULT_INPUT_BITS: u32 = 23;

/// What a search has to show.
struct Outcome {
    design: Box<dyn Design>,
    plot: Option<(PathBuf, String)>,
    /// For --json, and for people.
    fields: Value,
    lines: Vec<String>,
}

pub fn run(args: &Args, json: bool) -> Result<Exit> {
    let known = built_in(&args.function)?.is_some();
    let name = args.name.clone().unwrap_or(if known {
        args.function.to_ascii_lowercase()
    } else {
        "design".into()
    });
    let path = args.out.clone().unwrap_or_else(|| format!("{name}.json").into());
    let demands = Demands { pins: args.pin.clone(), monotonic: args.monotonic };
    if let Some(target) = args.shape.target_bits {
        ensure!((-500.0..500.0).contains(&target), "--target-bits {target} is out of range");
    }
    let Outcome { design, plot, mut fields, mut lines } = match wants_circuit(args)? {
        true => circuit(args, name, demands, &path)?,
        false => table(args, name, &demands, &path)?,
    };
    let (file, plot_file) =
        (path.display().to_string(), plot.as_ref().map(|plot| plot.0.display().to_string()));
    mufu_files::write_all(
        &plot.into_iter().chain([(path, design.to_json()?)]).collect::<Vec<_>>(),
    )?;

    let (area, diagram) = (design.netlist().area(), diagram_in_text(&design.netlist()));
    if json {
        (fields["area"], fields["diagram"]) = (json!(area), json!(diagram));
        (fields["file"], fields["plot"]) = (json!(file), json!(plot_file));
        print_json(&fields)?;
    } else {
        lines.push(print::area(area));
        say!("{}\n\n{}\n", lines.join("\n"), diagram.join("\n"))?;
        say!("Wrote {file}{}", plot_file.map_or(String::new(), |plot| format!(" and {plot}")))?;
    }
    Ok(Exit::Done)
}

fn wants_circuit(args: &Args) -> Result<bool> {
    let (area, has_target) = (&args.area, args.shape.target_bits.is_some());
    match (area.minimize, area.r#type) {
        (Some(Cost::Rom), Some(_)) => {
            bail!("a float unit is searched for its area; leave out --minimize rom")
        }
        (_, Some(_)) if !has_target && area.target_ulps.or(area.floor).is_none() => {
            bail!(
                "--type needs an accuracy: give --target-ulps, or an absolute error by --floor or --target-bits"
            )
        }
        (_, Some(_)) => Ok(true),
        (Some(_), None) if !has_target => {
            bail!("--minimize needs a target: give --target-bits, or --type and --target-ulps")
        }
        (Some(Cost::Area), None) => Ok(true),
        _ if area.degree.is_some() => {
            bail!("--degree is for --minimize area; in a table, a width of 0 leaves a term out")
        }
        _ => Ok(false),
    }
}

fn plot_path(design: &Path) -> Result<PathBuf> {
    let svg = design.with_extension("svg");
    ensure!(svg != design, "{} is the name of the plot; end --out in .json", svg.display());
    Ok(svg)
}

fn circuit(args: &Args, name: String, demands: Demands, path: &Path) -> Result<Outcome> {
    let (shape, area, svg) = (&args.shape, &args.area, plot_path(path)?);
    let chosen_by_search = [
        ("--index-bits", shape.index_bits.is_some()),
        ("--offset-bits", shape.offset_bits.is_some()),
        ("--square-bits", shape.square_bits.is_some()),
        ("--round", shape.round.is_some()),
    ];
    if let Some((option, _)) = chosen_by_search.into_iter().find(|option| option.1) {
        bail!("--minimize area chooses the datapath itself; leave out {option}");
    }
    let target = match (area.r#type, shape.target_bits) {
        (Some(r#type), bits) => Target::Float {
            ports: FloatPorts {
                r#type,
                output_type: area.output_type.filter(|&other| other != r#type),
                flush: area.flush,
            },
            ulps: area.target_ulps,
            floor: area.floor.or(bits.map(|bits| libm::exp2(-bits))).unwrap_or(0.0),
        },
        (None, bits) => {
            let (from, to) = interval(args)?;
            let input_bits = shape.input_bits.unwrap_or(DEFAULT_INPUT_BITS);
            Target::Fixed {
                input: FixedInput { from, to, input_bits, signed_input: from == -to },
                output_bits: shape.output_bits,
                signed: signed(shape),
                bits: bits.context("--minimize area needs --target-bits")?,
            }
        }
    };
    let wish = Wish { name, function: function(args)?, target, degree: area.degree, demands };
    let Found { circuit, score, chart } = least_area(&wish)?;
    Ok(Outcome {
        plot: Some((svg, chart.to_svg()?)),
        fields: json!({
            "unit": circuit.unit,
            "score": score,
            "silicon": null,
            "degree": circuit.degree(),
            "rows": circuit.row_count(),
        }),
        lines: print::circuit(&circuit, score),
        design: Box::new(circuit),
    })
}

fn table(args: &Args, name: String, demands: &Demands, path: &Path) -> Result<Outcome> {
    let table = Table::named(&args.function).filter(|_| args.shape == Shape::default());
    let mut plot = None;
    let design = if let Some(table) = table {
        TableDesign::search(Unit { name, ..Unit::silicon(table)? }, demands)?
    } else if let Some(target) = args.shape.target_bits {
        let svg = plot_path(path)?;
        let mut request = request(args, name, 24)?;
        if args.shape.output_bits.is_none() {
            request.output_bits = request.output_bits_for(target)?;
        }
        let found = smallest(&request, args.shape.index_bits, target, demands)?;
        plot = Some((svg, found.chart().to_svg()?));
        found.design
    } else {
        let widths = args.shape.widths.unwrap_or([26, 16, 10]);
        let request = request(args, name, widths[0].clamp(2, 24))?;
        TableDesign::fixed_point(&request, args.shape.index_bits.unwrap_or(6), widths, demands)?
    };
    let score = design.score()?;
    let silicon = table.map(|table| TableDesign::silicon(table)?.score()).transpose()?;
    Ok(Outcome {
        plot,
        fields: json!({"unit": design.unit, "score": score, "silicon": silicon}),
        lines: print::table(&design.unit, score, silicon),
        design: Box::new(design),
    })
}

fn function(args: &Args) -> Result<Expression> {
    // The silicon's function, in the form whose zeros are exact at any size.
    if args.area.r#type.is_some() && Table::named(&args.function) == Some(Table::Sin) {
        return String::from("sinpi(x/2)").try_into();
    }
    built_in(&args.function)?.map_or_else(|| args.function.clone().try_into(), |known| Ok(known.0))
}

fn interval(args: &Args) -> Result<(f64, f64)> {
    let (from, to) = built_in(&args.function)?.map(|(_, from, to)| (from, to)).unzip();
    (args.shape.from.or(from))
        .zip(args.shape.to.or(to))
        .context("an expression needs an interval: give --from and --to")
}

fn signed(shape: &Shape) -> Option<bool> {
    (shape.signed || shape.unsigned).then_some(shape.signed)
}

fn request(args: &Args, name: String, default_output_bits: u32) -> Result<Request> {
    let (shape, function) = (&args.shape, function(args)?);
    let (from, to) = interval(args)?;
    Ok(Request {
        name,
        function,
        from,
        to,
        input_bits: shape.input_bits.unwrap_or(DEFAULT_INPUT_BITS),
        offset_bits: shape.offset_bits.map(Into::into),
        square_bits: shape.square_bits.map(Into::into),
        output_bits: shape.output_bits.unwrap_or(default_output_bits),
        signed: signed(shape),
        round: shape.round.unwrap_or(Rounding::Nearest),
        fraction_bits: shape.fraction_bits,
    })
}
