//! Tokenising, BLEU, the search index and the downlink planner. Only `python` knows of Python.

pub mod bleu;
pub mod index;
pub mod planner;
pub mod ranker;
pub mod search;
pub mod tokens;

#[cfg(feature = "python")]
mod python;

/// Property tests try the same cases in every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
