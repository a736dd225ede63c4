//! The model's speed on one thread, as ratios to its peers in the same run: `cargo bench`.
//!
//! Every case evaluates the same number of random inputs, which stay in the cache.

mod inputs;
mod sleef;
mod table;

use std::collections::HashMap;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use criterion::Criterion;
use inputs::{Array, Data, LEN};
use mufu::{Backend, Element, Operation, Rom, Simulator, ptx};
use table::Column;

/// The unit's eight functions, each with no more around it than PTX requires.
const FUNCTIONS: [&str; 8] = [
    "sin.approx.f32",
    "cos.approx.f32",
    "tanh.approx.f32",
    "ex2.approx.ftz.f32",
    "lg2.approx.ftz.f32",
    "rcp.approx.ftz.f32",
    "rsqrt.approx.ftz.f32",
    "sqrt.approx.ftz.f32",
];

/// Every case is timed in each of this many rounds. On a shared machine the speed drifts from one
/// second to the next, so each case needs several chances at a quiet moment.
const ROUNDS: u32 = 8;

/// Runs criterion, and reads back what it measured.
struct Timer {
    criterion: Criterion,
    folder: PathBuf,
    started: SystemTime,
    round: u32,
    /// The least time of each case so far.
    least: HashMap<String, f64>,
}

impl Timer {
    fn new() -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("criterion");
        let criterion = Criterion::default()
            .output_directory(&folder)
            .warm_up_time(Duration::from_millis(5))
            .measurement_time(Duration::from_millis(25))
            .sample_size(10)
            .nresamples(1001)
            .configure_from_args();
        Self { criterion, folder, started: SystemTime::now(), round: 0, least: HashMap::new() }
    }

    /// The least of the rounds' median times of `work` in ns an element, or NaN if a filter left
    /// the case out.
    fn time(&mut self, group: &str, name: &str, mut work: impl FnMut()) -> f64 {
        let (case, group) = (format!("{group}/{name}"), &format!("{group}-{}", self.round));
        self.criterion
            .benchmark_group(group)
            .bench_function(name, |bencher| bencher.iter(&mut work));
        let path = self.folder.join(group).join(name).join("new/estimates.json");
        let median = || {
            path.metadata().ok()?.modified().ok().filter(|&time| time >= self.started)?;
            let estimates: serde_json::Value =
                serde_json::from_slice(&std::fs::read(&path).ok()?).ok()?;
            estimates["median"]["point_estimate"].as_f64()
        };
        let time = median().map_or(f64::NAN, |ns| ns / LEN as f64);
        *self.least.entry(case).and_modify(|least| *least = least.min(time)).or_insert(time)
    }

    fn slices(&mut self, backend: Backend, op: &Operation, data: Data) -> f64 {
        match op.format.size() {
            2 => self.slices_of::<u16>(backend, op, data),
            4 => self.slices_of::<u32>(backend, op, data),
            _ => self.slices_of::<u64>(backend, op, data),
        }
    }

    fn slices_of<T: Element>(&mut self, backend: Backend, op: &Operation, data: Data) -> f64 {
        let operands: Vec<_> =
            (0..op.operands.len()).map(|i| inputs::operand::<T>(op, i, data)).collect();
        let mut results: Vec<_> = op.results.iter().map(|_| Array::<T>::zeros()).collect();
        let operands: Vec<_> = operands.iter().map(|array| &array.0[..]).collect();
        let mut results: Vec<_> = results.iter_mut().map(|array| &mut array.0[..]).collect();
        let simulator = Simulator { rom: Rom::silicon(), backend };
        self.time(&format!("{backend}-{data:?}").to_lowercase(), op.name, || {
            simulator.map(op, black_box(&operands), &mut results).expect("the slices fit");
        })
    }

    /// One call for each of the usual inputs of `like`, through a pointer that hides the callee.
    fn calls(&mut self, name: &str, like: &str, function: fn(f32) -> f32) -> f64 {
        let (x, mut y) =
            (inputs::operand::<f32>(find(like), 0, Data::Usual), Array::<f32>::zeros());
        self.time("calls", name, || {
            let function = black_box(function);
            y.0.iter_mut().zip(&x.0).for_each(|(y, &x)| *y = function(x));
            black_box(&y);
        })
    }
}

fn find(name: &str) -> &'static Operation {
    mufu::find(name).expect("the name is in the catalog")
}

fn main() {
    let mut timer = Timer::new();
    (1..ROUNDS).for_each(|_| drop(measure(&mut timer)));
    table::print(&measure(&mut timer));
}

fn measure(timer: &mut Timer) -> table::Times {
    timer.round += 1;
    let scalars: [fn(f32) -> f32; 8] = [
        ptx::sin_approx_f32,
        ptx::cos_approx_f32,
        ptx::tanh_approx_f32,
        ptx::ex2_approx_ftz_f32,
        ptx::lg2_approx_ftz_f32,
        ptx::rcp_approx_ftz_f32,
        ptx::rsqrt_approx_ftz_f32,
        ptx::sqrt_approx_ftz_f32,
    ];
    let sinf = timer.calls("sinf", "sin", f32::sin);
    let calls = std::array::from_fn(|i| timer.calls(FUNCTIONS[i], FUNCTIONS[i], scalars[i]));
    let mut columns = vec![Column { title: "one call", times: calls, peer: ("sinf", sinf) }];

    let (x, mut y) = (inputs::operand::<f32>(find("sin"), 0, Data::Usual), Array::zeros());
    for backend in Backend::available().rev().filter(|backend| backend.name() != "scalar") {
        let times = FUNCTIONS.map(|name| timer.slices(backend, find(name), Data::Usual));
        let peer = sleef::Sine::load(backend).map_or(("sinf", sinf), |sine| {
            (sine.name, timer.time("sleef", sine.name, || sine.map(&x, &mut y)))
        });
        columns.push(Column { title: backend.name(), times, peer });
    }

    // Criterion wants each name once a round, and some of these were timed above.
    timer.round += 1;
    let mut best = Vec::<(&Operation, [f64; 2])>::new();
    for op in mufu::operations() {
        if !best.iter().any(|(earlier, _)| earlier.same_results_as(op)) {
            best.push((
                op,
                [Data::Usual, Data::Bits].map(|data| timer.slices(Backend::best(), op, data)),
            ));
        }
    }
    table::Times { sinf, columns, best }
}
