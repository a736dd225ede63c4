//! The tensor cores' part in one element: each batch of products, and what its alignment cut off.

use std::fmt;

use mufu_numbers::significant;
use mufu_replay::ProductStep;
use mufu_tensor::Arithmetic;
use serde::Serialize;

/// Products that a tensor core has added in one step.
#[derive(Serialize)]
pub struct ProductBatch {
    /// The line of the PTX, and of its source if that is known.
    pub line: u32,
    pub source: Option<String>,
    /// The warp in its block, the row among that warp's 16, and the column.
    pub warp: usize,
    pub row: usize,
    pub column: usize,
    /// C, and then each product.
    pub terms: Vec<Term>,
    /// Each term is cut to a multiple of 2 to this power; `None` if one is not finite, and for integers.
    pub unit: Option<i32>,
    /// What the alignment took from the sum, and what the rounding took from the rest.
    pub cut_off: f64,
    pub rounded_off: f64,
    pub result: f64,
}

#[derive(Serialize)]
pub struct Term {
    /// `None` for C.
    pub factors: Option<[f64; 2]>,
    pub exact: f64,
    pub cut_off: f64,
}

/// One instruction's batches.
pub(super) fn batches(step: &ProductStep, source: Option<String>) -> Vec<ProductBatch> {
    let ProductStep { line, position: [warp, row, column], ref factors, c, .. } = *step;
    let batch = |terms: Vec<Term>, unit, [sum, result]: [f64; 2]| {
        let cut_off = terms.iter().map(|term| term.cut_off).sum::<f64>() + 0.0;
        let rounded_off = if sum.is_finite() { sum - result } else { 0.0 };
        ProductBatch {
            line,
            source: source.clone(),
            warp,
            row,
            column,
            terms,
            unit,
            cut_off,
            rounded_off,
            result,
        }
    };
    let rule = match step.arithmetic {
        Arithmetic::Floats(rule) => rule,
        Arithmetic::Integers(rule) => {
            let whole = |bits: u32| f64::from(bits as i32);
            let product = |&pair: &[u32; 2]| Term {
                factors: Some([0, 1].map(|side| rule.factors[side].value(pair[side]).into())),
                exact: whole(rule.dot(&[pair], 0)),
                cut_off: 0.0,
            };
            let own = Term { factors: None, exact: whole(c), cut_off: 0.0 };
            let terms = Vec::from_iter([own].into_iter().chain(factors.iter().map(product)));
            let sum = terms.iter().map(|term| term.exact).sum();
            return vec![batch(terms, None, [sum, whole(rule.dot(factors, c))])];
        }
    };
    let values = |pair: &[u32; 2]| Some([0, 1].map(|side| rule.factors()[side].value(pair[side])));
    let explained = rule.explain(factors, c).into_iter().zip(factors.chunks(rule.batch_length()));
    let described = explained.map(|(own, factors)| {
        let terms = own.terms.iter().zip([None].into_iter().chain(factors.iter().map(values)));
        let terms = terms.map(|(term, factors)| Term {
            factors,
            exact: term.exact,
            cut_off: own.unit.map_or(0.0, |_| term.exact - term.kept),
        });
        batch(terms.collect(), own.unit, [own.sum, rule.sum().value(own.result)])
    });
    described.collect()
}

/// A line for each batch, and then each term of the one that has lost the most.
pub(super) fn write_batches(f: &mut fmt::Formatter<'_>, batches: &[ProductBatch]) -> fmt::Result {
    let loss = |batch: &ProductBatch| batch.cut_off.abs();
    let Some((number, worst)) = (1..).zip(batches).max_by(|a, b| loss(a.1).total_cmp(&loss(b.1)))
    else {
        return Ok(());
    };
    let ProductBatch { warp, row, column, .. } = batches[batches.len() - 1];
    let (long, short) = (|x: f64| significant(x, 9), |x: f64| significant(x, 3));
    writeln!(
        f,
        "\nThe nearest products behind it are those of row {row}, column {column} of warp {warp}, in these steps of a tensor core:\n"
    )?;
    writeln!(
        f,
        "  step  line  products  {:<16} last place  {:<11} {:<11} result",
        "C", "cut off", "rounded off"
    )?;
    for (step, batch) in (1..).zip(batches) {
        let (count, c) = (batch.terms.len() - 1, long(batch.terms[0].exact));
        let unit = batch.unit.map_or("-".into(), |unit| format!("2^{unit}"));
        let [cut_off, rounded_off] = [batch.cut_off, batch.rounded_off].map(short);
        writeln!(
            f,
            "  {step:<5} {:<5} {count:<9} {c:<16} {unit:<11} {cut_off:<11} {rounded_off:<11} {}",
            batch.line,
            long(batch.result)
        )?;
    }
    if batches.iter().flat_map(|batch| &batch.terms).all(|term| term.cut_off == 0.0) {
        return writeln!(f, "\nThe alignment cut nothing off.");
    }
    let source = worst.source.as_ref().map_or(String::new(), |source| format!(", at {source}"));
    writeln!(f, "\nThe alignment cut off the most in step {number}{source}:\n")?;
    writeln!(f, "  {:<34} {:<16} cut off", "term", "exact")?;
    worst.terms.iter().try_for_each(|term| {
        let name = term.factors.map_or("C".into(), |[a, b]| format!("{} × {}", long(a), long(b)));
        writeln!(f, "  {name:<34} {:<16} {}", long(term.exact), short(term.cut_off))
    })
}
