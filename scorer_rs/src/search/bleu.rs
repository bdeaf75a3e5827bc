//! The BLEU rankers over one part: each distinct caption is scored from the n-gram postings.

use super::filter::Gate;
use super::top::Top;
use crate::bleu::{Formula, ORDERS, Overlap, Tasks};
use crate::index::Result;
use crate::index::captions::{Gram, grams};
use crate::ranker::bleu_score;

const REMEMBERED: usize = 1024;

pub struct Plan<'a> {
    tasks: &'a Tasks,
    formula: &'a Formula,
    grams: Vec<Gram>,
    /// Few captions differ in their counts and length, so the formula is seldom worked out.
    scores: Vec<(u64, u32, f32)>,
}

impl<'a> Plan<'a> {
    pub fn new(tasks: &'a Tasks, formula: &'a Formula) -> Self {
        Self {
            tasks,
            formula,
            grams: grams(tasks.words()),
            scores: vec![(0, 0, 0.0); REMEMBERED],
        }
    }

    pub fn scan<'p>(&mut self, gate: &Gate<'_, 'p>, top: &mut Top<'p>) -> Result<()> {
        let segment = &gate.part.segment;
        let (captions, file) = (&segment.header.captions, &segment.file);
        let by_order = |shared: &mut [u16; ORDERS], order: usize| shared[order] += 1;
        let matches = captions.tally(file, &self.grams, by_order)?;
        let lengths = file.read(captions.lengths)?;
        let mut needed = top.needed(segment.header.newest);
        for (caption, (&shared, &words)) in matches.iter().zip(lengths).enumerate().rev() {
            let score = self.score(shared, words);
            if score < needed {
                continue;
            }
            for &row in captions.rows.get(file, caption)?.iter().rev() {
                if gate
                    .offer(top, row.into(), score)?
                    .is_some_and(|needed| score < needed)
                {
                    break;
                }
            }
            needed = top.needed(segment.header.newest);
        }
        Ok(())
    }

    #[inline]
    fn score(&mut self, shared: [u16; ORDERS], words: u32) -> f32 {
        let counts: u64 = bytemuck::cast(shared);
        let hash = (counts ^ (u64::from(words) << 8)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let known = &mut self.scores[(hash >> (64 - REMEMBERED.ilog2())) as usize];
        if (known.0, known.1) != (counts, words) {
            let overlap = Overlap {
                words,
                matches: shared.map(u32::from),
            };
            *known = (counts, words, bleu_score(overlap, self.tasks, self.formula));
        }
        known.2
    }
}
