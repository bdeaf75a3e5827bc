use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::planner::{self, Problem, Task, Verdict, signature};

/// Image, cause, task, tasks served, freshness and most alike image.
type Row = (usize, u8, Option<usize>, Vec<u32>, f32, Option<u32>);

fn rows(verdicts: Vec<Verdict>) -> Vec<Row> {
    let row = |v: Verdict| {
        (
            v.image,
            v.cause as u8,
            v.task,
            v.served,
            v.freshness,
            v.most_alike,
        )
    };
    verdicts.into_iter().map(row).collect()
}

#[pyfunction]
fn sign_embeddings(embeddings: PyReadonlyArray2<'_, f32>) -> PyResult<Bound<'_, PyArray1<u8>>> {
    let (py, width, values) = (
        embeddings.py(),
        embeddings.shape()[1],
        embeddings.as_slice()?,
    );
    if width == 0 {
        return Err(PyValueError::new_err(
            "an embedding needs at least one value",
        ));
    }
    Ok(py
        .detach(|| signature::sign(values, width))
        .into_flattened()
        .into_pyarray(py))
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "callers name them")]
fn plan_downlink(
    bits: PyReadonlyArray1<u64>,
    must_send: PyReadonlyArray1<bool>,
    flawed: PyReadonlyArray1<bool>,
    scores: PyReadonlyArray2<f32>,
    signatures: PyReadonlyArray2<u8>,
    speckles: PyReadonlyArray2<u8>,
    probabilities: PyReadonlyArray2<f32>,
    tasks: Vec<(f32, u32, f32)>,
    budget: u64,
    novelty_bits: u64,
    repeat_cosine: f32,
    explained: usize,
) -> PyResult<(Vec<Row>, Vec<Row>)> {
    let images = bits.len();
    if [must_send.len(), flawed.len()] != [images; 2]
        || scores.shape() != [images, tasks.len()]
        || signatures.shape()[0] < images
        || signatures.shape()[1] != signature::BYTES
        || speckles.shape() != [signatures.shape()[0], size_of::<signature::Speckle>()]
        || probabilities.shape()[0] != signatures.shape()[0]
    {
        return Err(PyValueError::new_err(
            "every array needs a whole row for each candidate",
        ));
    }
    let task = |(weight, room, recent_matches)| Task {
        weight,
        room,
        recent_matches,
    };
    let tasks: Vec<Task> = tasks.into_iter().map(task).collect();
    let problem = Problem {
        bits: bits.as_slice()?,
        must_send: must_send.as_slice()?,
        flawed: flawed.as_slice()?,
        scores: scores.as_slice()?,
        signatures: signatures.as_slice()?.as_chunks().0,
        speckles: speckles.as_slice()?.as_chunks().0,
        probabilities: probabilities.as_slice()?,
        terms: probabilities.shape()[1],
        tasks: &tasks,
        budget,
        novelty_bits,
        repeat_cosine,
    };
    let plan = bits.py().detach(|| planner::plan(&problem, explained));
    Ok((rows(plan.order), rows(plan.waiting)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SIGNATURE_BYTES", signature::BYTES)?;
    module.add("LIKELY", planner::LIKELY)?;
    module.add_function(wrap_pyfunction!(sign_embeddings, module)?)?;
    module.add_function(wrap_pyfunction!(plan_downlink, module)?)
}
