use pyo3::prelude::*;

#[pyfunction]
fn tokenize(text: &str) -> Vec<String> {
    crate::tokens::tokenize(text)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(tokenize, module)?)
}
