//! `mufu.accuracy` and `mufu.diff`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use mufu_analysis::accuracy::{Domain, Metric, Subject, Trust, references};
use mufu_analysis::diff::InMemory;
use mufu_files::array::Layout;
use mufu_function::{Batch, Evaluator, Model};
use mufu_host::with_default_modes;
use mufu_numbers::Type;
use mufu_reports::notebook;
use mufu_toolkit::Naming;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::value_error;

/// How often a sweep looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(100);

/// One result as JSON, as text and as HTML.
pub type Views = (String, String, String);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    start: Option<String>,
    stop: Option<String>,
    formula: Option<String>,
    every: u64,
    /// On the absolute error, the relative error and the ulps.
    limits: [Option<f64>; 3],
}

/// The model, until it is told to stop.
struct Stoppable<'a> {
    model: Model<'a>,
    is_stopped: AtomicBool,
}

impl Evaluator for Stoppable<'_> {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        ensure!(!self.is_stopped.load(Ordering::Relaxed), "the sweep was interrupted");
        self.model.evaluate(batch)
    }
}

/// The threads last only as long as the call, so there is no pool for `fork` to break.
pub fn accuracy(
    py: Python,
    model: Model,
    request: &Request,
    threads: usize,
) -> PyResult<Vec<Views>> {
    let model = &Stoppable { model, is_stopped: AtomicBool::new(false) };
    let sweep = move || {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build_scoped(
            |worker| with_default_modes(|| worker.run()),
            |pool| pool.install(|| measure(model, request)),
        )?
    };
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            thread::Builder::new().spawn_scoped(scope, move || sender.send(sweep()))?;
            loop {
                match receiver.recv_timeout(PATIENCE) {
                    Ok(views) => return views.map_err(value_error),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(value_error("the sweep failed"));
                    }
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| model.is_stopped.store(true, Ordering::Relaxed))?,
                }
            }
        })
    })
}

fn measure(evaluator: &Stoppable, request: &Request) -> Result<Vec<Views>> {
    let Request { start, stop, formula, every, limits } = request;
    let function = evaluator.model.function;
    let domain = Domain::of(function, start.as_deref(), stop.as_deref(), *every)?;
    let limits = [Metric::Absolute, Metric::Relative, Metric::Ulps].into_iter().zip(limits);
    let limits: Vec<_> = limits.filter_map(|(metric, limit)| Some((metric, (*limit)?))).collect();
    if !limits.is_empty() {
        Trust::check(&domain)?;
    }
    let views = |(result, reference)| {
        let subject = Subject { evaluator, ..Subject::new(&evaluator.model, result, reference) };
        let (measurement, html) = notebook::accuracy(subject, &domain, &limits, &|_| ())?;
        Ok((serde_json::to_string(&measurement)?, measurement.to_string(), html))
    };
    references(function, formula.as_deref())?.iter().enumerate().map(views).collect()
}

/// `packages` are the folders in which to look for NVRTC.
pub fn diff(model: Model, arrays: &[PyBackedBytes], packages: Vec<PathBuf>) -> Result<Views> {
    let ports = || model.function.operands.iter().chain(&model.function.results);
    let count =
        arrays.first().map_or(0, |bytes| bytes.len() / model.function.operands[0].ty.size());
    ensure!(count > 0, "the arrays hold no value, so there is nothing to compare");
    ensure!(
        arrays.iter().map(|bytes| bytes.len()).eq(ports().map(|port| count * port.ty.size())),
        "the arrays do not fit the operation"
    );
    let mut sources: Vec<_> = arrays
        .iter()
        .zip(ports())
        .map(|(bytes, port)| InMemory::new(bytes, port.ty.size()))
        .collect();
    let naming = Naming::default().searching(packages);
    let find =
        |text: &str, ty: Type, flags: &[String]| naming.find_as(text, &ty.to_string(), flags).ok();
    let finding = mufu_analysis::diff::diff(
        model,
        &mut sources,
        &Layout::flat(count as u64),
        &find,
        &|_| (),
    )?;
    Ok((serde_json::to_string(&finding)?, finding.to_string(), notebook::diff(&finding)?))
}
