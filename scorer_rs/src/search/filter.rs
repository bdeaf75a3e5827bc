//! Which images may be results at all.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::top::{Hit, Rank, Top};
use crate::index::record::Facts;
use crate::index::{Part, Result};

#[derive(Clone, Debug)]
pub struct Filter {
    /// Spelled as in the index. None lets any pass.
    pub missions: Option<Vec<String>>,
    pub cameras: Option<Vec<String>>,
    pub sols: Option<RangeInclusive<i32>>,
    pub numbers: RangeInclusive<u64>,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            missions: None,
            cameras: None,
            sols: None,
            numbers: 0..=u64::MAX,
        }
    }
}

/// What becomes of images that are unlike their model's training data.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfamiliar {
    Hidden,
    Last,
    LikeOthers,
}

pub struct Rules<'a> {
    pub filter: &'a Filter,
    pub unfamiliar: Unfamiliar,
    /// Images that a person gave as examples of a term in the query.
    pub vouched: BTreeSet<u64>,
}

impl<'a> Rules<'a> {
    pub fn new(filter: &'a Filter, unfamiliar: Unfamiliar) -> Self {
        Self {
            filter,
            unfamiliar,
            vouched: BTreeSet::new(),
        }
    }

    /// Whether a person has said what the image shows. That outweighs any rule of thumb.
    pub fn is_confirmed(&self, facts: Facts, number: u64) -> bool {
        facts.is_accepted() || self.vouched.contains(&number)
    }

    /// None when no row of the part can pass.
    pub fn gate<'p>(&self, part: &'p Part) -> Option<Gate<'_, 'p>> {
        let (filter, header) = (self.filter, &part.segment.header);
        if let Some(wanted) = &filter.sols
            && !overlap(wanted, header.sols.as_ref()?)
        {
            return None;
        }
        let listed = |names: &Option<Vec<_>>, name| names.as_ref().is_none_or(|n| n.contains(name));
        let sources = header.sources.iter().map(|source| {
            listed(&filter.missions, &source.mission) && listed(&filter.cameras, &source.camera)
        });
        let sources: Vec<bool> = sources.collect();
        let open = overlap(&filter.numbers, &(header.oldest..=header.newest));
        (open && sources.contains(&true)).then_some(Gate {
            rules: self,
            part,
            sources,
        })
    }
}

fn overlap<T: Ord>(one: &RangeInclusive<T>, other: &RangeInclusive<T>) -> bool {
    one.start().max(other.start()) <= one.end().min(other.end())
}

/// The rules, made ready for the rows of one part.
pub struct Gate<'a, 'p> {
    rules: &'a Rules<'a>,
    pub part: &'p Part,
    sources: Vec<bool>,
}

impl<'p> Gate<'_, 'p> {
    /// The row as a result with this score, if it passes.
    #[inline]
    pub fn admit(&self, row: usize, score: f32) -> Result<Option<Hit<'p>>> {
        let (rules, part) = (self.rules, self.part);
        let facts = part.segment.facts(row)?;
        let in_sols = |sols: &RangeInclusive<i32>| facts.sol().is_some_and(|s| sols.contains(&s));
        if !(self.sources[facts.source()]
            && rules.filter.sols.as_ref().is_none_or(in_sols)
            && part.is_live(row))
        {
            return Ok(None);
        }
        let number = part.segment.number(row)?;
        let familiar = !facts.is_unfamiliar()
            || rules.unfamiliar == Unfamiliar::LikeOthers
            || rules.is_confirmed(facts, number);
        let shown = familiar || rules.unfamiliar == Unfamiliar::Last;
        let hit = Hit {
            rank: Rank::new(familiar, score, number),
            part,
            row,
        };
        Ok((shown && rules.filter.numbers.contains(&number)).then_some(hit))
    }

    /// Offers the row, and says what score an older row of the part then needs, if that is news.
    #[inline]
    pub fn offer(&self, top: &mut Top<'p>, row: usize, score: f32) -> Result<Option<f32>> {
        Ok(self.admit(row, score)?.map(|hit| {
            top.offer(hit);
            top.needed(hit.rank.number)
        }))
    }
}
