//! Tokenising, BLEU, the search index and the downlink planner.

#[cfg(feature = "python")]
#[pyo3::pymodule]
mod _scorer {}
