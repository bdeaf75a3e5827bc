//! A search by text.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::filter::{Filter, Rules, Unfamiliar};
use super::page::{Page, Paging, Ranking};
use super::top::{Hit, Rank, Top};
use super::{bleu, terms};
use crate::index::record::NO_FRAME;
use crate::index::{Part, Result, View};
use crate::ranker::Ranker;

/// Below this probability an image almost surely does not match.
pub const POOR_MATCH: f32 = 0.05;
/// A smaller index is searched sooner than other cores could wake up to help.
const SHARED_FROM_SEGMENTS: usize = 32;

/// With `all`, poor matches are kept, and unfamiliar images come last.
pub fn search<'a>(
    view: &'a View,
    ranker: &Ranker,
    filter: &Filter,
    all: bool,
    paging: Paging,
) -> Result<Page<'a>> {
    let mut rules = Rules::new(
        filter,
        if all {
            Unfamiliar::Last
        } else {
            Unfamiliar::Hidden
        },
    );
    let mut floor = f32::MIN_POSITIVE;
    if let Ranker::Terms(clauses) = ranker {
        floor = POOR_MATCH;
        let factors = || clauses.iter().flat_map(|clause| &clause.factors);
        if factors().next().is_none() {
            // A list by phrase or metadata rests on no probability.
            rules.unfamiliar = Unfamiliar::LikeOthers;
        }
        let lessons = factors()
            .filter(|f| !f.negated)
            .filter_map(|f| view.lessons.get(&f.term));
        let examples = lessons.flat_map(|lesson| &lesson.examples);
        rules.vouched.extend(
            examples
                .filter(|(_, shows)| **shows)
                .map(|(number, _)| number),
        );
    }
    let search = Search {
        view,
        ranker,
        rules,
        floor: if all { 0.0 } else { floor },
        after: paging.after,
    };
    paging.cut(|depth| search.rank(depth))
}

struct Search<'a, 'q> {
    view: &'a View,
    ranker: &'q Ranker,
    rules: Rules<'q>,
    floor: f32,
    after: Option<Rank>,
}

impl<'a> Search<'a, '_> {
    fn rank(&self, depth: usize) -> Result<Ranking<'a>> {
        let mut ranking = Ranking::new(self.best(depth)?, depth);
        let horizon = ranking
            .hits
            .last()
            .map(|hit| hit.rank)
            .filter(|_| !ranking.whole);
        if self.after.is_some() {
            // A thumbnail that scores as high as an earlier page may belong on this one.
            for hit in ranking.hits.clone() {
                if !hit.part.segment.facts(hit.row)?.is_thumbnail() {
                    ranking.hits.extend(self.other_products(&hit)?);
                }
            }
        }
        for hit in &mut ranking.hits {
            self.put_below_full_frame(hit)?;
        }
        // What fell below the last image that was fetched has no sure place yet.
        let in_sight = |hit: &Hit| horizon.is_none_or(|horizon| hit.rank >= horizon);
        let shown = |hit: &Hit| hit.score() >= self.floor;
        ranking.hits.retain(|hit| in_sight(hit) && shown(hit));
        ranking.hits.sort_by_key(|&hit| Reverse(hit));
        ranking.hits.dedup();
        Ok(ranking)
    }

    fn best(&self, depth: usize) -> Result<Vec<Hit<'a>>> {
        let empty = || Top::new(depth, self.floor, self.after);
        let rows: usize = self.view.parts.iter().map(|part| part.segment.rows()).sum();
        if rows < SHARED_FROM_SEGMENTS * self.view.segment_rows {
            return Ok(self.scan(self.view.parts.iter(), empty())?.best_first());
        }
        let cores = rayon::current_num_threads();
        let share = |core| self.view.parts.iter().skip(core).step_by(cores);
        let tops = (0..cores)
            .into_par_iter()
            .map(|core| self.scan(share(core), empty()));
        Ok(tops
            .try_reduce(empty, |one, other| Ok(one.join(other)))?
            .best_first())
    }

    fn scan(
        &self,
        parts: impl Iterator<Item = &'a Arc<Part>>,
        mut top: Top<'a>,
    ) -> Result<Top<'a>> {
        let mut gates = parts.filter_map(|part| self.rules.gate(part));
        match self.ranker {
            Ranker::Terms(clauses) => {
                let plans: Vec<_> = clauses.iter().map(terms::Plan::new).collect();
                gates.try_for_each(|gate| terms::scan(&plans, &gate, &mut top))?;
            }
            Ranker::Bleu(tasks, formula) => {
                let mut plan = bleu::Plan::new(tasks, formula);
                gates.try_for_each(|gate| plan.scan(&gate, &mut top))?;
            }
        }
        Ok(top)
    }

    /// The model sees more in a full frame than in its thumbnail, so the full frame's score holds.
    /// BLEU's scores stay as published, and only its ties are settled so.
    fn put_below_full_frame(&self, hit: &mut Hit) -> Result<()> {
        let facts = hit.part.segment.facts(hit.row)?;
        if !facts.is_thumbnail() {
            return Ok(());
        }
        let own = hit.rank;
        let keeps_score =
            matches!(self.ranker, Ranker::Bleu(..)) || self.rules.is_confirmed(facts, own.number);
        for Hit { rank: full, .. } in self.other_products(hit)? {
            let below = Rank {
                follows: Reverse(true),
                number: own.number,
                ..full
            };
            let tied = (full.familiar, full.score) == (own.familiar, own.score);
            if below < hit.rank && (tied || !keeps_score) {
                hit.rank = below;
            }
        }
        Ok(())
    }

    /// A thumbnail's full frames, or a full frame's thumbnails, with their own scores.
    fn other_products(&self, hit: &Hit) -> Result<Vec<Hit<'a>>> {
        let frame = hit.part.segment.frame(hit.row)?;
        let is_thumbnail = hit.part.segment.facts(hit.row)?.is_thumbnail();
        let mut others = Vec::new();
        for part in self.view.parts.iter().filter(|_| frame != NO_FRAME) {
            let segment = &part.segment;
            for row in segment.header.frames.find(&segment.file, frame)? {
                if segment.facts(row)?.is_thumbnail() != is_thumbnail
                    && let Some(gate) = self.rules.gate(part)
                    && let Some(score) = self.score(part, row)?
                {
                    others.extend(gate.admit(row, score)?);
                }
            }
        }
        Ok(others)
    }

    fn score(&self, part: &Part, row: usize) -> Result<Option<f32>> {
        let mut probabilities = HashMap::default();
        for term in self.ranker.terms() {
            probabilities.insert(term, part.probability(term, row)?.value());
        }
        Ok(self
            .ranker
            .score(|term| probabilities[term], part.segment.caption(row)?))
    }
}
