//! One sweep of one function of the library, as it is stored.

use anyhow::{Context, Result};
use mufu_analysis::Progress;
use mufu_analysis::accuracy::{
    Bound, Domain, Interval, Metric, Stats, Subject, Survey, Verdict, Worst, audit, references,
};
use mufu_function::Model;
use mufu_numbers::Type;
use serde::{Deserialize, Serialize};

/// Fast math flushes subnormals and gives up on large angles, so its error is also given for the
/// sizes from 2^this up to that.
pub(super) const MODERATE: (i32, f64) = (-100, 4.0);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sweep {
    pub function: String,
    pub fast_math: bool,
    pub compiler: String,
    pub rom: String,
    /// One input in this many was tried.
    pub every: u64,
    pub inputs: u64,
    pub ulps_from_true: Case,
    /// In the measure that suits it.
    pub moderate: Case,
    pub wrongly_not_finite: u64,
    /// `None` with fast math, for which the library's bounds do not hold.
    pub bound: Option<Judgement>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Case {
    pub metric: Metric,
    pub error: f64,
    pub bits: String,
    pub value: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Judgement {
    pub documented: String,
    pub measured: Case,
    pub verdict: Verdict,
}

impl Case {
    fn new(metric: Metric, worst: Option<Worst>) -> Result<Self> {
        let Worst { error, operands } =
            worst.context("no input that was tried has an error; try more")?;
        Ok(Self { metric, error, bits: operands[0].hex(), value: operands[0].decimal() })
    }
}

pub(super) fn domain(every: u64) -> Domain {
    Domain::new(vec![Interval::all(Type::F32)], every)
}

impl Sweep {
    pub fn run(
        model: Model,
        name: &str,
        rom: &str,
        every: u64,
        progress: Progress,
    ) -> Result<Self> {
        let origin = model.function.identity.origin.as_ref().context("it is not compiled")?;
        let (fast_math, reference) =
            (!origin.flags.is_empty(), &references(model.function, None)?[0]);
        let bound = Bound::in_library(name).filter(|_| !fast_math);
        let (least, most) = (2_f64.powi(MODERATE.0), MODERATE.1);
        let sides = [(-most, -least), (least, most)]
            .map(|(from, to)| Interval::nearest(Type::F32, from, to));
        let bound_cuts = bound.iter().flat_map(|bound| bound.cuts(Type::F32));
        let cuts: Vec<_> = sides.into_iter().flat_map(Interval::cuts).chain(bound_cuts).collect();
        let subject = Subject::new(&model, 0, reference);
        let survey = Survey::run(subject, domain(every), &cuts, progress)?;

        let (whole, mut moderate) = (survey.total(survey.domain.range()), Stats::default());
        sides.iter().for_each(|&side| moderate.merge(&survey.total(side)));
        let metric = Metric::telling(
            moderate.peak(Metric::Relative).error,
            moderate.peak(Metric::Ulps).error,
        );
        let judge = |bound: Bound| {
            let reading = audit(&bound, subject, &survey)?.from_rounded;
            let verdict =
                reading.as_ref().map_or(Verdict::HoldsWhereTried, |reading| reading.verdict);
            let measured =
                Case::new(Metric::UlpsFromRounded, reading.map(|reading| reading.worst))?;
            let documented =
                format!("{} {}", bound.kind, bound.location).replace(" everywhere", "");
            anyhow::Ok(Judgement { documented, measured, verdict })
        };
        Ok(Self {
            function: name.into(),
            fast_math,
            compiler: origin.compiler.clone().unwrap_or_default(),
            rom: rom.into(),
            every,
            inputs: survey.domain.inputs(),
            ulps_from_true: Case::new(Metric::Ulps, survey.worst(&whole, Metric::Ulps))?,
            moderate: Case::new(metric, survey.worst(&moderate, metric))?,
            wrongly_not_finite: whole.lost.count,
            bound: bound.map(judge).transpose()?,
        })
    }
}
