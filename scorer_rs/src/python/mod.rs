//! `scoti._scorer`: converts arguments, releases the GIL and calls the core.

mod index;
mod planner;
mod ranker;
mod search;
mod text;

use pyo3::prelude::*;

#[pymodule]
fn _scorer(module: &Bound<'_, PyModule>) -> PyResult<()> {
    text::register(module)?;
    index::register(module)?;
    module.add_class::<ranker::Ranker>()?;
    planner::register(module)
}
