use foldhash::HashMap;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::bleu::{Formula, PUBLISHED_WEIGHTS, Tasks};
use crate::ranker::{self, Clause, Factor};

/// Terms, each with whether it is negated.
type Factors = Vec<(String, bool)>;

#[pyclass(frozen, module = "scoti._scorer")]
pub struct Ranker(pub ranker::Ranker);

#[pymethods]
impl Ranker {
    #[staticmethod]
    fn terms(clauses: Vec<(Factors, Vec<String>, String, f32)>) -> Self {
        let clauses = clauses
            .into_iter()
            .map(|(factors, phrases, wording, weight)| {
                let factors = factors
                    .into_iter()
                    .map(|(term, negated)| Factor { term, negated });
                Clause::new(factors.collect(), &phrases, &wording, weight)
            });
        Self(ranker::Ranker::Terms(clauses.collect()))
    }

    #[staticmethod]
    fn bleu(tasks: Vec<String>, smoothed: bool) -> Self {
        let formula = Formula::new(PUBLISHED_WEIGHTS, smoothed);
        Self(ranker::Ranker::Bleu(Tasks::new(&tasks), formula))
    }

    fn score<'py>(
        &self,
        terms: Vec<String>,
        probabilities: PyReadonlyArray2<'py, f32>,
        captions: Vec<PyBackedStr>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let py = probabilities.py();
        let probabilities = probabilities.as_array();
        if probabilities.dim() != (captions.len(), terms.len()) {
            let cause = "probabilities need a row for each caption and a column for each term";
            return Err(PyValueError::new_err(cause));
        }
        let columns: HashMap<&str, usize> = terms.iter().map(String::as_str).zip(0..).collect();
        let scores: Vec<f32> = py.detach(|| {
            let candidates = captions.iter().zip(probabilities.rows());
            let scores = candidates.map(|(caption, row)| {
                let probability_of = |term: &str| columns.get(term).map_or(0.0, |&at| row[at]);
                self.0.score(probability_of, caption).unwrap_or(0.0)
            });
            scores.collect()
        });
        Ok(scores.into_pyarray(py))
    }
}
