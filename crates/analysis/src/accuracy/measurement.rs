//! The answer to `mufu accuracy`, for one result.

use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::stats::Metric;
use super::subject::Subject;
use super::summary::Summary;
use super::survey::Survey;
use super::trust::{Trust, trust};

#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub summary: Summary,
    /// For each limit that was asked about.
    pub trusted: Vec<Trust>,
}

impl Measurement {
    pub fn new(subject: Subject, survey: &Survey, limits: &[(Metric, f64)]) -> Result<Self> {
        let trusted = limits.iter().map(|&(metric, limit)| trust(subject, survey, metric, limit));
        let summary = survey.summary(subject, survey.domain.range());
        Ok(Self { summary, trusted: trusted.collect::<Result<_>>()? })
    }

    pub fn title(&self) -> String {
        let Summary { function, true_value, range, .. } = &self.summary;
        format!("{function} against {true_value} on {range}")
    }

    /// Each figure's label, and the figure in words.
    pub fn lines(&self) -> Vec<(String, String)> {
        let figures = self.summary.lines().into_iter().map(|(label, text)| (label.into(), text));
        figures.chain(self.trusted.iter().map(Trust::line)).collect()
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title())?;
        self.lines().iter().try_for_each(|(label, figure)| write!(f, "\n  {label:<34}{figure}"))
    }
}
