use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use super::ranker::Ranker;
use super::search::{Filter, Found, Paging, found};
use crate::index::column::Probability;
use crate::index::embedding::quantize;
use crate::index::record::{Facts, Record, Source, Space, frame_hash};
use crate::index::{self, Error, Lesson, Position, View};
use crate::search;

pyo3::create_exception!(scoti._scorer, DamagedIndex, PyException);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Damaged(_) => DamagedIndex::new_err(error.to_string()),
            Error::Disk(error) => error.into(),
        }
    }
}

/// The fields of `scoti.scoring.rows.Row`, in order.
#[derive(FromPyObject)]
struct Row(
    u64,
    (String, String, String),
    Option<i32>,
    String,
    (bool, bool, bool),
    String,
    PyBackedBytes,
    BTreeMap<String, f32>,
    PyBackedBytes,
    PyBackedBytes,
);

impl Row {
    fn record(&self, terms: &Arc<[String]>, space: &Space) -> PyResult<Record<'_>> {
        let Row(number, source, sol, frame, flags, caption, model, people, embedding, payload) =
            self;
        if (model.len(), embedding.len()) != (2 * terms.len(), 2 * space.size) {
            let cause = format!("the arrays of image {number} do not fit its model version");
            return Err(PyValueError::new_err(cause));
        }
        let (mission, camera, model_version) = source.clone();
        let (thumbnail, unfamiliar, accepted) = *flags;
        let correction = |value: f32| Probability::new(f16::from_f32(value));
        Ok(Record {
            number: *number,
            source: Arc::new(Source {
                mission,
                camera,
                model_version,
            }),
            facts: Facts::new(*sol, thumbnail, unfamiliar, accepted),
            frame: frame_hash(frame),
            caption: caption.into(),
            terms: terms.clone(),
            probabilities: halves(model).into_iter().map(Probability::new).collect(),
            corrections: people
                .iter()
                .map(|(t, &value)| (t.clone(), correction(value)))
                .collect(),
            embedding: quantize(&halves(embedding).to_f32_vec()).into(),
            payload: payload[..].into(),
        })
    }
}

fn halves(bytes: &[u8]) -> Vec<f16> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&pair| f16::from_le_bytes(pair))
        .collect()
}

/// Immutable: each change gives a new index that shares the old one's files.
#[pyclass(frozen, module = "scoti._scorer")]
#[derive(Default)]
pub struct Index(View);

impl Index {
    fn changed(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut View) -> PyResult<()> + Send,
    ) -> PyResult<Self> {
        let mut view = self.0.clone();
        py.detach(|| change(&mut view))?;
        Ok(Self(view))
    }
}

#[pymethods]
impl Index {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[getter]
    fn feed(&self) -> &str {
        &self.0.position.feed
    }

    #[getter]
    fn sequence(&self) -> u64 {
        self.0.position.sequence
    }

    fn at(&self, feed: String, sequence: u64) -> Self {
        Self(View {
            position: Position { feed, sequence },
            ..self.0.clone()
        })
    }

    fn with_rows(
        &self,
        py: Python<'_>,
        terms: Vec<String>,
        space: String,
        rows: Vec<Row>,
    ) -> PyResult<Self> {
        let space = Space {
            name: space,
            size: rows.first().map_or(0, |row| row.8.len() / 2),
        };
        let terms = terms.into();
        self.changed(py, |view| {
            let records = rows.iter().map(|row| row.record(&terms, &space));
            Ok(view.put(&space, records.collect::<PyResult<_>>()?)?)
        })
    }

    fn without_images(&self, py: Python<'_>, numbers: Vec<u64>) -> PyResult<Self> {
        self.changed(py, |view| Ok(view.remove(&numbers)?))
    }

    fn with_term(
        &self,
        py: Python<'_>,
        term: &str,
        space: String,
        weights: Vec<f32>,
        bias: f32,
        examples: BTreeMap<u64, bool>,
    ) -> PyResult<Self> {
        let lesson = Lesson::new(space, &weights, bias, examples);
        self.changed(py, |view| Ok(view.teach(term, Some(lesson))?))
    }

    fn without_term(&self, py: Python<'_>, term: &str) -> PyResult<Self> {
        self.changed(py, |view| Ok(view.teach(term, None)?))
    }

    fn compacted(&self, py: Python<'_>) -> PyResult<Self> {
        self.changed(py, |view| Ok(view.compact()?))
    }

    #[getter]
    fn taught(&self) -> Vec<&str> {
        self.0.lessons.keys().map(String::as_str).collect()
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let summary = py.detach(|| self.0.summary());
        let terms = summary
            .terms
            .iter()
            .map(|(term, count)| (term, (count.likely, count.known)));
        let fields = PyDict::new(py);
        fields.set_item("images", summary.images)?;
        fields.set_item("newest", self.0.newest())?;
        fields.set_item("sols", self.0.sols().map(|sols| sols.into_inner()))?;
        fields.set_item("terms", terms.collect::<BTreeMap<_, _>>())?;
        fields.set_item("missions", summary.missions)?;
        fields.set_item("cameras", summary.cameras)?;
        fields.set_item("model_versions", summary.model_versions)?;
        fields.set_item("spaces", summary.spaces)?;
        Ok(fields)
    }

    fn space_of(&self, number: u64) -> PyResult<Option<&str>> {
        Ok(self
            .0
            .find(number)?
            .map(|(part, _)| &*part.segment.header.space.name))
    }

    fn search(
        &self,
        ranker: &Bound<'_, Ranker>,
        terms: Vec<String>,
        filter: Filter,
        all: bool,
        paging: Paging,
    ) -> PyResult<Found<'_>> {
        let (py, ranker) = (ranker.py(), &ranker.get().0);
        let page = || search::search(&self.0, ranker, &filter.into(), all, paging.into());
        Ok(py.detach(|| found(page()?, &terms))?)
    }

    fn similar(
        &self,
        py: Python<'_>,
        number: u64,
        filter: Filter,
        paging: Paging,
    ) -> PyResult<Found<'_>> {
        let page = || search::similar(&self.0, number, &filter.into(), paging.into());
        Ok(py.detach(|| found(page()?, &[]))?)
    }

    fn uncertain(&self, py: Python<'_>, term: String, paging: Paging) -> PyResult<Found<'_>> {
        let page = || search::uncertain(&self.0, &term, paging.into());
        Ok(py.detach(|| found(page()?, std::slice::from_ref(&term)))?)
    }
}

#[pyclass(frozen, module = "scoti._scorer")]
struct Snapshot(index::Snapshot);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(folder: PathBuf, recipe: String) -> Self {
        Self(index::Snapshot { folder, recipe })
    }

    fn load(&self, py: Python<'_>) -> PyResult<Index> {
        Ok(Index(py.detach(|| self.0.load())?))
    }

    fn save(&self, py: Python<'_>, index: &Index) -> PyResult<Index> {
        Ok(Index(py.detach(|| self.0.save(&index.0))?))
    }

    fn delete(&self, py: Python<'_>) -> PyResult<()> {
        Ok(py.detach(|| self.0.delete())?)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("DamagedIndex", module.py().get_type::<DamagedIndex>())?;
    module.add_class::<Index>()?;
    module.add_class::<Snapshot>()
}
