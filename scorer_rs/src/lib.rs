//! Tokenising, BLEU, the search index and the downlink planner. Only `python` knows of Python.

pub mod planner;
pub mod tokens;

#[cfg(feature = "python")]
mod python;
