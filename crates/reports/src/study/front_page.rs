//! The study's front page: its advice, and the times behind it.

use anyhow::Result;
use mufu_card::sincos::{METHOD, Method};
use mufu_numbers::{grouped, significant};
use mufu_pages::{Page, text};

use super::errors::{Errors, LARGE};
use super::findings::{Entry, Findings, PhaseSource};
use super::glossary;
use super::plan::Question;
use super::plots::error_against_time;
use super::recipes::Phases;
use super::speed::Setting;

/// The results that the unit gives in a clock, on each multiprocessor.
const UNIT_RESULTS_A_CLOCK: f64 = 16.0;

/// The limits in the table of advice: about what the unit reaches, about what an f32 can hold, and
/// a relative one.
const GOOD: f64 = 1e-6;
const BEST: f64 = 2e-7;
const RELATIVE: f64 = 1e-4;

pub(super) fn build(findings: &Findings) -> Result<Page> {
    let mut page = Page::new("README", "Sine and cosine on a GPU: which recipe?");
    page.paragraph(glossary::INTRODUCTION);
    let sources = findings.sources();
    let plotted = match &sources[..] {
        [.., largest, registers] => Some((largest, registers)),
        _ => None,
    };
    if let Some((_, (source, name))) = plotted {
        page.chart("time-registers", &error_against_time(findings, *source, name))?;
    }
    advice(&mut page, findings);
    let answer: Vec<_> = findings.answer().iter().map(|line| text(line)).collect();
    page.paragraph(format!("**{}**\n\n- {}", answer[0], answer[1..].join("\n- ")));
    page.paragraph(
        "See also [the errors in full](errors.md), [each recipe's source](recipes.md) and \
         [figures.json](figures.json).",
    );
    glossary::add(&mut page);
    if let (Some(setting), Some(((source, name), _))) = (&findings.setting, plotted) {
        page.heading("Times");
        page.chart("time-memory", &error_against_time(findings, *source, name))?;
        describe_limits(&mut page, findings, setting);
        time_table(&mut page, findings, setting);
        describe_method(&mut page);
    }
    Ok(page)
}

/// A need in words, and whether a recipe with these errors meets it.
type Need = (String, Box<dyn Fn(&Entry, &Errors) -> bool>);

fn needs(Question { max_error, range }: Question) -> [Need; 7] {
    let large = grouped(LARGE as u64);
    let drop_in = |words: String, is_met: fn(&Errors) -> bool| -> Need {
        (words, Box::new(move |entry, errors| entry.is_drop_in() && is_met(errors)))
    };
    let takes_radians = |entry: &Entry| {
        entry.recipe.phases != Phases::HalfTurns && !entry.recipe.doubles && entry.runs_today()
    };
    [
        (
            format!("{} for |x| ≤ {}", significant(max_error, 3), significant(range, 3)),
            Box::new(move |entry, errors| entry.is_drop_in() && errors.in_range <= max_error),
        ),
        drop_in(format!("{GOOD:e} for |x| ≤ π"), |errors| errors.half_turn <= GOOD),
        drop_in(format!("{GOOD:e} for |x| ≤ {large}"), |errors| errors.large <= GOOD),
        drop_in(format!("{BEST:e} for |x| ≤ {large}"), |errors| errors.large <= BEST),
        drop_in(
            format!("{GOOD:e} for |x| ≤ π, and a relative {RELATIVE:e} near zero"),
            |errors| errors.half_turn <= GOOD && errors.near_zero_relative <= RELATIVE,
        ),
        (
            format!("{GOOD:e}, for phases in units of π"),
            Box::new(|entry, errors| {
                entry.recipe.phases == Phases::HalfTurns && errors.large <= GOOD
            }),
        ),
        (
            format!("{GOOD:e}, for evenly spaced phases within π"),
            Box::new(move |entry, errors| takes_radians(entry) && errors.half_turn <= GOOD),
        ),
    ]
}

fn advice(page: &mut Page, findings: &Findings) {
    let needs = needs(findings.question);
    let Some(setting) = &findings.setting else {
        let row = |(words, is_met): Need| {
            let names: Vec<_> =
                findings.suitable(is_met).iter().map(|entry| entry.recipe.name).collect();
            match names.is_empty() {
                true => [text(&words), "none that runs without a card".into()],
                false => [text(&words), text(&names.join("; "))],
            }
        };
        return page.table(["if you need an error within", "use any of"], needs.map(row));
    };
    let row = |(words, is_met): Need| {
        let best = findings.fastest(PhaseSource::Registers, is_met).map(|(entry, _)| entry);
        let time = |source| ratio_text(best.and_then(|entry| findings.ratio(entry, source)));
        let name = text(best.map_or("none", |entry| entry.recipe.name));
        [text(&words), name, time(PhaseSource::Registers), time(largest_size(setting))]
    };
    let header = ["if you need an error within", "use", "time in registers", "time from memory"];
    page.table(header, needs.map(row));
}

fn ratio_text(ratio: Option<f64>) -> String {
    ratio.map_or("–".into(), |ratio| format!("{ratio:.2}"))
}

fn largest_size(setting: &Setting) -> PhaseSource {
    PhaseSource::Memory(setting.sizes.len() - 1)
}

/// The pairs of sine and cosine that the card's units can give in a second.
fn unit_limit(Setting { limits, .. }: &Setting) -> f64 {
    f64::from(limits.multiprocessors) * limits.clock_hertz * UNIT_RESULTS_A_CLOCK / 2.0
}

/// The bytes that a phase and its two results take.
fn bytes_moved(doubles: bool) -> f64 {
    3.0 * if doubles { size_of::<f64>() } else { size_of::<f32>() } as f64
}

fn describe_limits(page: &mut Page, findings: &Findings, setting: &Setting) {
    let Setting { limits, sizes, shrunk } = setting;
    let own_time = |(source, name): (PhaseSource, String)| {
        let timing = findings.recipes[0].timing(source)?;
        let picoseconds_each = 1e12 * timing.seconds / timing.phases as f64;
        Some(match source {
            PhaseSource::Memory(_) => {
                format!("{} µs for {name}", significant(1e6 * timing.seconds, 3))
            }
            PhaseSource::Registers => {
                format!("{} ps for each of the {name}", significant(picoseconds_each, 3))
            }
        })
    };
    let own_times: Vec<_> = findings.sources().into_iter().filter_map(own_time).collect();
    page.paragraph(format!(
        "Times are shares of `__sincosf`'s, which takes {}.",
        own_times.join("; ")
    ));
    page.paragraph(format!(
        "Two limits stand beside them. A copy within the card's memory moved {:.0} GB/s in this run, and \
         a recipe moves {} bytes a phase, or {} in f64. The unit gives {UNIT_RESULTS_A_CLOCK} results a \
         clock on each of {} multiprocessors at {:.0} MHz, which is {:.0} billion pairs a second.",
        limits.copy_bandwidth / 1e9,
        bytes_moved(false),
        bytes_moved(true),
        limits.multiprocessors,
        limits.clock_hertz / 1e6,
        unit_limit(setting) / 1e9
    ));
    if !shrunk.is_empty() {
        let asked: Vec<_> = shrunk.iter().map(|&size| grouped(size)).collect();
        let fitted = grouped(sizes[sizes.len() - 1]);
        page.paragraph(format!(
            "The card's free memory shrank {} phases to {fitted}.",
            asked.join(" and ")
        ));
    }
}

fn time_table(page: &mut Page, findings: &Findings, setting: &Setting) {
    let mut header = vec!["recipe".to_owned()];
    header.extend(setting.sizes.iter().map(|&size| grouped(size)));
    header.extend(["of copy bandwidth", "in registers", "of the unit's limit"].map(String::from));
    let row = |entry: &Entry| {
        let ratio = |source| ratio_text(findings.ratio(entry, source));
        let share_of = |source, pairs_a_second: f64| {
            let timing = entry.timing(source)?;
            Some(format!("{:.0}%", 100.0 * timing.phases as f64 / timing.seconds / pairs_a_second))
        };
        let memory_limit = setting.limits.copy_bandwidth / bytes_moved(entry.recipe.doubles);
        let mut cells = vec![text(entry.recipe.name)];
        cells.extend((0..setting.sizes.len()).map(PhaseSource::Memory).map(ratio));
        cells.push(share_of(largest_size(setting), memory_limit)?);
        cells.push(ratio(PhaseSource::Registers));
        cells.push(share_of(PhaseSource::Registers, unit_limit(setting))?);
        Some(cells)
    };
    page.table(header, findings.recipes.iter().filter_map(row));
}

fn describe_method(page: &mut Page) {
    let Method { runs, burst, burst_below, register_phases, register_step, .. } = METHOD;
    let choices = |numbers: &[u32]| {
        numbers.iter().map(|&n| grouped(n.into())).collect::<Vec<_>>().join(" or ")
    };
    page.paragraph(format!(
        "**Method.** Phases are random in [-4, 4). Each recipe, `__sincosf` too, runs in its best launch \
         shape for each setting: {} threads a block; {} phases a thread, in 16-byte accesses; and either \
         one resident set of blocks, each loading its tables once, or a block for each stretch. A time is \
         the median of {runs} runs between device events, after a warm-up. Under {} phases a run is \
         {burst} queued launches, so small sizes measure mostly the launch, and middle ones the cache. In \
         registers a thread makes {} phases in steps of {register_step}, and each also costs one addition \
         and one XOR. Samples of every timed kernel's output are checked against the recipe run alone.",
        choices(&METHOD.block_threads),
        choices(&METHOD.phases_in_flight),
        grouped(burst_below),
        grouped(register_phases.into()),
    ));
}
