//! The study's three pages.

use anyhow::Result;
use mufu_numbers::{grouped, significant};
use mufu_pages::{Page, text};

use crate::errors::Errors;
use crate::findings::{Entry, Findings, Supply};
use crate::plots;
use crate::recipes::{COMMON, Phases};
use crate::speed::Setting;

/// The results that the unit gives in a clock, on each multiprocessor.
const UNIT_RESULTS_A_CLOCK: f64 = 16.0;

pub(crate) fn front_page(findings: &Findings) -> Result<Page> {
    let mut page = Page::new("README", "Sine and cosine on a GPU: which recipe?");
    let supplies = findings.supplies();
    // Registers, then the largest size from memory.
    let plotted: Vec<_> =
        supplies.iter().rev().take(2).zip(["time-registers", "time-memory"]).collect();
    let mut charts = plotted
        .iter()
        .map(|((supply, name), file)| (file, plots::error_against_time(findings, *supply, name)));
    if let Some((file, chart)) = charts.next() {
        page.chart(file, &chart)?;
    }
    advice(&mut page, findings);
    let answer: Vec<_> = findings.answer().iter().map(|line| text(line)).collect();
    page.paragraph(format!("**{}**\n\n- {}", answer[0], answer[1..].join("\n- ")));
    page.paragraph("See also [the errors in full](errors.md), [each recipe's source](recipes.md) and [figures.json](figures.json).");
    if let (Some(setting), Some((file, chart))) = (&findings.setting, charts.next()) {
        page.heading("Times");
        page.chart(file, &chart)?;
        times(&mut page, findings, setting);
    }
    Ok(page)
}

fn advice(page: &mut Page, findings: &Findings) {
    type Suits<'a> = &'a dyn Fn(&Entry, &Errors) -> bool;
    let question = findings.question;
    let asked = format!(
        "{} for |x| ≤ {}",
        significant(question.max_error, 3),
        significant(question.range, 3)
    );
    let needs: [(&str, Suits); 7] = [
        (&asked, &|entry, errors| entry.is_drop_in() && errors.in_range <= question.max_error),
        ("1e-6 for |x| ≤ π", &|entry, errors| entry.is_drop_in() && errors.half_turn <= 1e-6),
        ("1e-6 for |x| ≤ 10,000", &|entry, errors| entry.is_drop_in() && errors.large <= 1e-6),
        ("2e-7 for |x| ≤ 10,000", &|entry, errors| entry.is_drop_in() && errors.large <= 2e-7),
        ("1e-6 for |x| ≤ π, and a relative 1e-4 near zero", &|entry, errors| {
            entry.is_drop_in() && errors.half_turn <= 1e-6 && errors.near_zero_relative <= 1e-4
        }),
        ("1e-6, for phases in units of π", &|entry, errors| {
            entry.recipe.phases == Phases::HalfTurns && errors.large <= 1e-6
        }),
        ("1e-6, for evenly spaced phases within π", &|entry, errors| {
            entry.recipe.phases != Phases::HalfTurns
                && !entry.recipe.doubles
                && entry.runs_today()
                && errors.half_turn <= 1e-6
        }),
    ];
    let Some(setting) = &findings.setting else {
        let row = |(need, suits): (&str, Suits)| {
            let names: Vec<_> =
                findings.suitable(suits).iter().map(|entry| entry.recipe.name).collect();
            [
                text(need),
                if names.is_empty() {
                    "only library functions, which need a card".into()
                } else {
                    text(&names.join("; "))
                },
            ]
        };
        return page.table(["if you need an error within", "use any of"], needs.map(row));
    };
    let row = |(need, suits): (&str, Suits)| {
        let best = findings.fastest(Supply::Registers, suits).map(|(entry, _)| entry);
        let time = |supply| ratio_text(best.and_then(|entry| findings.ratio(entry, supply)));
        let name = text(best.map_or("none", |entry| entry.recipe.name));
        [text(need), name, time(Supply::Registers), time(Supply::Memory(setting.sizes.len() - 1))]
    };
    page.table(
        ["if you need an error within", "use", "time in registers", "time from memory"],
        needs.map(row),
    );
}

fn ratio_text(ratio: Option<f64>) -> String {
    ratio.map_or("–".into(), |ratio| format!("{ratio:.2}"))
}

fn times(page: &mut Page, findings: &Findings, Setting { limits, sizes, shrunk }: &Setting) {
    let (largest, supplies) = (Supply::Memory(sizes.len() - 1), findings.supplies());
    let pairs_a_second = |entry: &Entry, supply| {
        entry.timing(supply).map(|timing| timing.phases as f64 / timing.seconds)
    };
    let unit_limit =
        f64::from(limits.multiprocessors) * limits.clock_hertz * UNIT_RESULTS_A_CLOCK / 2.0;
    let own = |(supply, name): &(Supply, String)| {
        let timing = findings.recipes[0].timing(*supply)?;
        Some(match supply {
            Supply::Memory(_) => format!("{} µs for {name}", significant(1e6 * timing.seconds, 3)),
            Supply::Registers => format!(
                "{} ps for each of the {name}",
                significant(1e12 * timing.seconds / timing.phases as f64, 3)
            ),
        })
    };
    page.paragraph(format!(
        "Times are shares of `__sincosf`'s, which takes {}.",
        supplies.iter().filter_map(own).collect::<Vec<_>>().join("; ")
    ));
    page.paragraph(format!(
        "Two limits stand beside them. A copy within the card's memory moved {:.0} GB/s in this run, and a \
         recipe moves 12 bytes a phase, or 24 in f64. The unit gives {UNIT_RESULTS_A_CLOCK} results a clock on each of {} \
         multiprocessors at {:.0} MHz, which is {:.0} billion pairs a second.",
        limits.copy_bandwidth / 1e9,
        limits.multiprocessors,
        limits.clock_hertz / 1e6,
        unit_limit / 1e9
    ));
    if !shrunk.is_empty() {
        let asked: Vec<_> = shrunk.iter().map(|&size| grouped(size)).collect();
        page.paragraph(format!(
            "The card's free memory shrank {} phases to {}.",
            asked.join(" and "),
            grouped(sizes[sizes.len() - 1])
        ));
    }
    let names = sizes
        .iter()
        .map(|&size| grouped(size))
        .chain(["of copy bandwidth", "in registers", "of the unit's limit"].map(String::from));
    let row = |entry: &Entry| {
        let bytes = if entry.recipe.doubles { 24.0 } else { 12.0 };
        let share = |supply, limit: f64| {
            pairs_a_second(entry, supply).map(|rate| format!("{:.0}%", 100.0 * rate / limit))
        };
        let memory =
            (0..sizes.len()).map(|size| ratio_text(findings.ratio(entry, Supply::Memory(size))));
        let registers = ratio_text(findings.ratio(entry, Supply::Registers));
        let rest = [
            share(largest, limits.copy_bandwidth / bytes)?,
            registers,
            share(Supply::Registers, unit_limit)?,
        ];
        Some([text(entry.recipe.name)].into_iter().chain(memory).chain(rest).collect::<Vec<_>>())
    };
    page.table(["recipe".into()].into_iter().chain(names), findings.recipes.iter().filter_map(row));
    page.paragraph(
        "**Method.** Phases are random in [-4, 4). Each recipe, `__sincosf` too, runs in its best launch shape \
         for each setting: 256 or 1,024 threads a block; 4, 8 or 16 phases a thread, in 16-byte accesses; and \
         either one resident set of blocks, each loading its tables once, or a block for each stretch. A time is \
         the median of 15 runs between device events, after a warm-up. Under 2^24 phases a run is 32 queued \
         launches, so small sizes measure mostly the launch, and middle ones the cache. In registers a phase \
         also costs one addition and one XOR, and the 1,024 or fewer rounds move it by 1/512 each. Samples of \
         every timed kernel's output are checked against the recipe run alone.",
    );
}

pub(crate) fn accuracy_page(findings: &Findings) -> Result<Page> {
    let mut page = Page::new("errors", "The recipes' errors");
    let inputs = if findings.stride == 1 {
        "every f32".into()
    } else {
        format!("one f32 in {}", grouped(findings.stride.into()))
    };
    page.paragraph(format!(
        "The largest absolute error of the sine or the cosine, over {inputs} of the range. Near zero is |x| ≤ 1/8. \
         A recipe with a twin is measured on the model, and the others on the card. For half-turns x is in units \
         of π. An f64 result is measured after rounding to f32, which alone costs 3e-8. [Overview](README.md)."
    ));
    let row = |entry: &Entry| {
        let error = |pick: fn(&Errors) -> f64| {
            entry.errors.as_ref().map_or("–".into(), |errors| format!("{:.2e}", pick(errors)))
        };
        let check = match (
            entry.errors.as_ref().and_then(|errors| errors.twin_differences),
            &entry.not_run,
        ) {
            (Some(0), _) => "same bits".into(),
            (Some(count), _) => format!("**{} differ**", grouped(count)),
            (None, Some(reason)) => format!("not run: {}", text(reason)),
            (None, None) => "no twin".into(),
        };
        [
            text(entry.recipe.name),
            error(|e| e.half_turn),
            error(|e| e.large),
            error(|e| e.near_zero),
            error(|e| e.near_zero_relative),
            check,
        ]
    };
    let header = [
        "recipe",
        "|x| ≤ π",
        "|x| ≤ 10,000",
        "near zero",
        "sine near zero, relative",
        "twin and card",
    ];
    page.table(header, findings.recipes.iter().map(row));

    let plot = |page: &mut Page, file, title, names: &[&str], relative| {
        page.chart(file, &plots::error_against_size(findings, title, names, relative))
    };
    page.heading("Large arguments");
    plot(
        &mut page,
        "large",
        "Mending the error at large arguments",
        &["__sincosf", "phase correction", "FMA remainder", "Cody-Waite", "sincosf"],
        false,
    )?;
    page.heading("The phase correction");
    let large = |name: &str| {
        let errors = findings
            .recipes
            .iter()
            .find(|entry| entry.recipe.name == name)
            .and_then(|entry| entry.errors.as_ref());
        errors.map_or("–".into(), |errors| format!("{:.2e}", errors.large))
    };
    page.paragraph(format!(
        "The f32 nearest to 1/2π is too small by a share of 4.03e-8, so the unit sees an angle that is short by that \
         share of x, and the correction turns the result forward by about as much. Before Volta the product with \
         that constant was kept to the unit's own resolution, and the constant's error was nearly all there was: \
         for |x| ≤ 10,000 the correction takes {} down to {}. (That reduction is a model, not checked on a card.)",
        large("__sincosf before Volta"),
        large("phase correction before Volta")
    ));
    page.paragraph(format!(
        "Since Volta the product is an FMUL.RZ, which truncates it to 24 bits. That loses anything from nothing to \
         2^-23 of x, differently for each x, and no fixed factor can give it back: {} falls only to {}. The FMA \
         remainder computes what was really lost, and gives {}.",
        large("__sincosf"),
        large("phase correction"),
        large("FMA remainder")
    ));
    let both = [
        "__sincosf",
        "phase correction",
        "__sincosf before Volta",
        "phase correction before Volta",
    ];
    plot(&mut page, "correction", "The phase correction under both reductions", &both, false)?;
    page.heading("Tables and polynomials");
    let others = [
        "1440 shared",
        "2048 shared",
        "32 angles, rotated",
        "64 angles, rotated",
        "Taylor",
        "near-minimax",
        "near-minimax, half2",
        "whole-turn",
    ];
    plot(&mut page, "tables", "Tables and polynomials", &others, false)?;
    page.heading("Near zero");
    plot(
        &mut page,
        "near-zero",
        "The sine near zero",
        &["__sincosf", "small arguments", "near-minimax", "sincosf"],
        true,
    )?;
    Ok(page)
}

pub(crate) fn recipes_page(findings: &Findings) -> Page {
    let mut page = Page::new("recipes", "The recipes' source");
    page.paragraph(
        "Each defines `sincos1`, or `sincos4` for four phases at once. Call any `load_tables` once in a block, and \
         then `__syncthreads`. `SINES`, `COSINES` and `PAIRS` stand for a table's `ENTRIES` values. All are \
         compiled with `-fmad=false`, and may use what follows. Register counts are those of a kernel that \
         streams four phases a thread. [Overview](README.md).",
    );
    page.source("cuda", COMMON);
    for entry in findings.recipes.iter().filter(|entry| entry.runs_today()) {
        page.heading(&text(entry.recipe.name));
        if let Some(speed) = &entry.speed {
            page.paragraph(format!("{} registers.", speed.registers));
        }
        page.source("cuda", &entry.recipe.code);
    }
    page
}
