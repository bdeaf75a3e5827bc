//! The order of results, and the best of those seen so far.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use crate::index::Part;

/// Greater is better. Among equal scores the newer image wins.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Rank {
    pub familiar: bool,
    pub score: f32,
    /// The image's own number, or that of the full frame that it must follow.
    pub place: u64,
    pub follows: Reverse<bool>,
    pub number: u64,
}

impl Rank {
    pub fn new(familiar: bool, score: f32, number: u64) -> Self {
        Self {
            familiar,
            score,
            place: number,
            follows: Reverse(false),
            number,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub rank: Rank,
    pub part: &'a Part,
    pub row: usize,
}

impl Hit<'_> {
    /// An unfamiliar image shows 0, so that scores never rise down a list.
    pub fn score(&self) -> f32 {
        if self.rank.familiar {
            self.rank.score
        } else {
            0.0
        }
    }
}

impl Ord for Hit<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.partial_cmp(&other.rank).expect("no score is NaN")
    }
}

impl PartialOrd for Hit<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Hit<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl Eq for Hit<'_> {}

pub struct Top<'a> {
    kept: BinaryHeap<Reverse<Hit<'a>>>,
    size: usize,
    floor: f32,
    ceiling: Option<Rank>,
}

impl<'a> Top<'a> {
    /// It starts at the image whose place `after` has, since more thumbnails may follow that one.
    pub fn new(size: usize, floor: f32, after: Option<Rank>) -> Self {
        let ceiling = after.map(|rank| Rank::new(rank.familiar, rank.score, rank.place));
        Self {
            kept: BinaryHeap::new(),
            size,
            floor,
            ceiling,
        }
    }

    /// The least score that could get in, for images whose numbers are `newest` at most.
    #[inline]
    pub fn needed(&self, newest: u64) -> f32 {
        match self.kept.peek() {
            Some(Reverse(Hit { rank, .. })) if self.kept.len() == self.size && rank.familiar => {
                if newest > rank.number {
                    rank.score
                } else {
                    rank.score.next_up()
                }
            }
            _ => self.floor,
        }
    }

    pub fn offer(&mut self, hit: Hit<'a>) {
        if self.ceiling.is_some_and(|ceiling| hit.rank > ceiling) {
            return;
        }
        if self.kept.len() < self.size {
            self.kept.push(Reverse(hit));
        } else if let Some(mut worst) = self.kept.peek_mut()
            && hit > worst.0
        {
            *worst = Reverse(hit);
        }
    }

    pub fn join(mut self, other: Self) -> Self {
        other
            .kept
            .into_iter()
            .for_each(|Reverse(hit)| self.offer(hit));
        self
    }

    pub fn best_first(self) -> Vec<Hit<'a>> {
        self.kept
            .into_sorted_vec()
            .into_iter()
            .map(|Reverse(hit)| hit)
            .collect()
    }
}
