use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::bleu::{Formula, ORDERS, PUBLISHED_WEIGHTS, Tasks, log_scores};

/// Strings are borrowed a batch at a time, so that each is still in the cache when it is scored.
const BATCH: usize = 16_384;

#[pyfunction]
fn tokenize(text: &str) -> Vec<String> {
    crate::tokens::tokenize(text)
}

#[pyfunction]
fn log_bleu<'py>(
    captions: &Bound<'py, PyAny>,
    tasks: Vec<String>,
    weights: [f64; ORDERS],
    smoothed: bool,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let py = captions.py();
    let (tasks, formula) = (Tasks::new(&tasks), Formula::new(weights, smoothed));
    let mut captions = captions.try_iter()?;
    let mut scores = Vec::new();
    loop {
        let batch = captions
            .by_ref()
            .take(BATCH)
            .map(|caption| caption?.extract());
        let batch: Vec<PyBackedStr> = batch.collect::<PyResult<_>>()?;
        if batch.is_empty() {
            return Ok(scores.into_pyarray(py));
        }
        let texts: Vec<&str> = batch.iter().map(AsRef::as_ref).collect();
        scores.extend(py.detach(|| log_scores(&texts, &tasks, &formula)));
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add(
        "PUBLISHED_WEIGHTS",
        <(f64, f64, f64, f64)>::from(PUBLISHED_WEIGHTS),
    )?;
    module.add_function(wrap_pyfunction!(tokenize, module)?)?;
    module.add_function(wrap_pyfunction!(log_bleu, module)?)
}
