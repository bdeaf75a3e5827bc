//! What each ranker gives one candidate. The index finds the best of these scores, only faster.

use crate::bleu::{Counter, Formula, ORDERS, Overlap, Tasks};
use crate::tokens::{has_phrase, tokenize};

/// The share of its probability that an image loses when its caption relates the terms otherwise.
const RELATION_WEIGHT: f32 = 0.05;

pub enum Ranker {
    /// Alternatives, of which the best counts.
    Terms(Vec<Clause>),
    Bleu(Tasks, Formula),
}

/// A term that must hold, or must not.
#[derive(Clone, Debug)]
pub struct Factor {
    pub term: String,
    pub negated: bool,
}

/// Words that a caption must have, one after another.
pub type Phrase = Vec<String>;

pub struct Clause {
    pub factors: Vec<Factor>,
    pub phrases: Vec<Phrase>,
    /// The clause as it was typed, whose word order breaks near ties. It may be empty.
    pub wording: Tasks,
    /// At most 1. It is less for a clause that only stands in for what was asked.
    weight: f32,
}

impl Clause {
    pub fn new(factors: Vec<Factor>, phrases: &[String], wording: &str, weight: f32) -> Self {
        let phrases = phrases.iter().map(|text| tokenize(text)).collect();
        Self {
            factors,
            phrases,
            wording: Tasks::new(&[wording]),
            weight,
        }
    }

    /// What the probability is multiplied by, given how many of the wording's n-grams of two or
    /// more words the caption has.
    #[inline]
    pub fn caption_factor(&self, shared: u32) -> f32 {
        let words = self.wording.longest();
        let possible: u32 = (1..ORDERS as u32)
            .map(|order| words.saturating_sub(order))
            .sum();
        self.weight * (1.0 - RELATION_WEIGHT * (possible - shared) as f32 / possible.max(1) as f32)
    }

    fn score(&self, probability_of: &impl Fn(&str) -> f32, caption: &str) -> Option<f32> {
        if !self
            .phrases
            .iter()
            .all(|phrase| has_phrase(caption, phrase))
        {
            return None;
        }
        let probability = self.factors.iter().fold(1.0, |product, factor| {
            let holds = probability_of(&factor.term);
            product * if factor.negated { 1.0 - holds } else { holds }
        });
        let overlap = Counter::new(&self.wording).overlap(caption);
        Some(probability * self.caption_factor(overlap.matches[1..].iter().sum()))
    }
}

impl Ranker {
    pub fn terms(&self) -> impl Iterator<Item = &str> {
        let clauses = match self {
            Self::Terms(clauses) => &clauses[..],
            Self::Bleu(..) => &[],
        };
        clauses
            .iter()
            .flat_map(|clause| &clause.factors)
            .map(|factor| &*factor.term)
    }

    /// None for a candidate that a phrase filters out.
    pub fn score(&self, probability_of: impl Fn(&str) -> f32, caption: &str) -> Option<f32> {
        match self {
            Self::Terms(clauses) => clauses
                .iter()
                .filter_map(|clause| clause.score(&probability_of, caption))
                .reduce(f32::max),
            Self::Bleu(tasks, formula) => Some(bleu_score(
                Counter::new(tasks).overlap(caption),
                tasks,
                formula,
            )),
        }
    }
}

pub fn bleu_score(overlap: Overlap, tasks: &Tasks, formula: &Formula) -> f32 {
    formula.log_score(overlap, tasks.longest()).exp() as f32
}
