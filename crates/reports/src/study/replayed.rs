//! The recipes that are calls into CUDA's library, replayed from NVRTC's code.

use std::sync::Arc;

use anyhow::Result;
use mufu::Simulator;
use mufu_function::{Batch, Evaluator, Function, Model};
use mufu_numbers::Float;
use mufu_toolkit::Naming;

use super::recipes::Recipe;

/// One function with two results, or one for the sine and one for the cosine.
pub(super) struct Replayed(Vec<Arc<Function>>);

impl Replayed {
    /// `None` for a recipe that is no such call.
    pub fn compile(recipe: &Recipe, naming: &Naming) -> Option<Result<Self>> {
        // The flag is the one that the study's kernels are compiled with.
        let (float, flags) = (if recipe.doubles { "f64" } else { "f32" }, ["-fmad=false".into()]);
        let functions = recipe.calls.iter().map(|call| naming.find_as(call, float, &flags));
        (!recipe.calls.is_empty()).then(|| functions.collect::<Result<_>>().map(Self))
    }

    /// The sines and the cosines, rounded to f32.
    pub fn evaluate(&self, simulator: Simulator, x: &[f32]) -> Result<[Vec<f32>; 2]> {
        let mut results = Vec::new();
        for function in &self.0 {
            let float = function.operands[0].ty.float().unwrap_or(Float::F32);
            let mut batch = Batch::new(function, x.len());
            batch.operands[0].fill(|row| float.round(x[row].into()));
            Model { simulator, function }.evaluate(&mut batch)?;
            let values =
                batch.results.iter().map(|column| column.iter().map(|y| float.value(y) as f32));
            results.extend(values.map(Vec::from_iter));
        }
        Ok(results.try_into().expect("a recipe's calls have two results"))
    }
}
