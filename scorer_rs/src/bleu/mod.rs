//! BLEU, with a caption as the candidate and all tasks as its references.

mod counter;
mod formula;

pub use counter::{Counter, Tasks};
pub use formula::{Formula, PUBLISHED_WEIGHTS};

use multiversion::multiversion;

/// The longest n-gram.
pub const ORDERS: usize = 4;

/// What a caption shares with the tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlap {
    /// The caption's length in words.
    pub words: u32,
    /// Clipped counts of shared n-grams, from single words up.
    pub matches: [u32; ORDERS],
}

/// The logarithm of each caption's score: minus infinity where the score is 0.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
pub fn log_scores(captions: &[&str], tasks: &Tasks, formula: &Formula) -> Vec<f64> {
    let mut counter = Counter::new(tasks);
    let mut scores = Vec::with_capacity(captions.len());
    for caption in captions {
        scores.push(formula.log_score(counter.overlap(caption), tasks.longest()));
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(caption: &str, tasks: &[&str], smoothed: bool) -> f64 {
        let formula = Formula::new(PUBLISHED_WEIGHTS, smoothed);
        log_scores(&[caption], &Tasks::new(tasks), &formula)[0].exp()
    }

    #[test]
    fn a_repeated_word_counts_only_as_often_as_one_task_has_it() {
        let tasks = Tasks::new(&["sand on sand", "sand on rock"]);
        let overlap = Counter::new(&tasks).overlap("sand on sand on sand");
        assert_eq!((overlap.words, overlap.matches), (5, [3, 2, 1, 0]));
    }

    #[test]
    fn the_brevity_penalty_takes_the_longest_task() {
        let tasks = ["float rocks on regolith", "a b c d e f g h"];
        assert!((score(tasks[0], &tasks, false) - (-1.0f64).exp()).abs() < 1e-12);
    }

    #[test]
    fn only_smoothing_scores_a_short_task() {
        assert_eq!(score("sand dunes", &["sand dunes"], false), 0.0);
        assert_eq!(score("sand dunes", &["sand dunes"], true), 1.0);
        assert_eq!(score("bedrock", &["sand dunes"], true), 0.0);
    }
}
