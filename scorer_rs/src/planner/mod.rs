//! Chooses what to send within a budget. The same problem always gives the same plan.

mod demand;
mod forest;
mod seen;
mod selection;
pub mod signature;
mod subjects;
#[cfg(test)]
mod tests;

use selection::Selection;
use signature::{Signature, Speckle};

/// A lower score is no match, however small the image.
pub const POSSIBLE: f32 = 0.05;
/// From this score, an image counts for a task even when it is sent for another reason.
pub const LIKELY: f32 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct Task {
    pub weight: f32,
    /// How many more images its quota allows.
    pub room: u32,
    /// How many matches it had lately, so that passes of a few images are fair too.
    pub recent_matches: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// This and the next two have an entry for each candidate.
    pub bits: &'a [u64],
    pub must_send: &'a [bool],
    /// Blank or corrupt.
    pub flawed: &'a [bool],
    /// For each candidate in turn, a score from 0 to 1 for each task.
    pub scores: &'a [f32],
    /// The candidates', then those of the images that were sent before.
    pub signatures: &'a [Signature],
    pub speckles: &'a [Speckle],
    /// For the same images in turn, a probability for each of `terms` terms.
    pub probabilities: &'a [f32],
    pub terms: usize,
    pub tasks: &'a [Task],
    pub budget: u64,
    /// The part of the budget that is kept for images unlike all others.
    pub novelty_bits: u64,
    /// Two images at this cosine count as two views of one thing.
    pub repeat_cosine: f32,
}

impl Problem<'_> {
    fn scores_of(&self, image: usize) -> &[f32] {
        &self.scores[image * self.tasks.len()..][..self.tasks.len()]
    }

    fn probabilities_of(&self, image: usize) -> &[f32] {
        &self.probabilities[image * self.terms..][..self.terms]
    }

    fn bits_of(&self, verdicts: &[Verdict]) -> u64 {
        verdicts
            .iter()
            .map(|verdict| self.bits[verdict.image])
            .sum()
    }
}

/// Why an image goes (the first four), or waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    MustSend,
    Match,
    Novel,
    Spare,
    NoRoom,
    TooLarge,
    Repeat,
    QuotaMet,
    NoMatch,
    Flawed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub image: usize,
    pub cause: Cause,
    /// The task that the cause speaks of.
    pub task: Option<usize>,
    /// The tasks whose quotas it counts against.
    pub served: Vec<u32>,
    /// The share of its worth that like images leave it.
    pub freshness: f32,
    /// The sent or chosen image that takes most of that worth, as a place in `signatures`.
    pub most_alike: Option<u32>,
}

#[derive(Debug, PartialEq)]
pub struct Plan {
    pub order: Vec<Verdict>,
    /// The most wanted first.
    pub waiting: Vec<Verdict>,
}

/// Plans one pass, and explains up to `explained` of the images that it leaves.
pub fn plan(problem: &Problem, explained: usize) -> Plan {
    let mut selection = Selection::new(problem);
    let mut order = selection.must_sends();
    let share = problem.novelty_bits.min(selection.bits_left);
    // Matches are chosen first, so that what counts as novel is unlike them too.
    let mut matches = selection.matches(share);
    let novelties = if share > 0 {
        selection.novelties(share)
    } else {
        Vec::new()
    };
    matches.extend(selection.matches(0));
    order.extend(interleave(problem, matches, novelties));
    order.extend(selection.spares());
    Plan {
        order,
        waiting: selection.waiting(explained),
    }
}

/// Spreads the novelties among the matches, so that a pass that is cut short has its share.
fn interleave(problem: &Problem, matches: Vec<Verdict>, novelties: Vec<Verdict>) -> Vec<Verdict> {
    let mut placed = Vec::new();
    for verdicts in [matches, novelties] {
        let (total, mut so_far) = (problem.bits_of(&verdicts).max(1), 0);
        for verdict in verdicts {
            let first = placed.is_empty();
            so_far += problem.bits[verdict.image];
            placed.push((
                if first {
                    0.0
                } else {
                    so_far as f64 / total as f64
                },
                verdict,
            ));
        }
    }
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    placed.into_iter().map(|(_, verdict)| verdict).collect()
}
