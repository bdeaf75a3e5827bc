//! The greedy choices. An image's rating only falls as others are chosen, so each choice keeps
//! old ratings in a heap as upper bounds, and rates again only what reaches the top.

use std::collections::BinaryHeap;

use super::demand::{Demand, first_highest};
use super::seen::Seen;
use super::subjects::Subjects;
use super::{Cause, LIKELY, POSSIBLE, Problem, Verdict};

/// No frame counts as smaller than the median likely match over this.
const SMALLEST_COST: u64 = 4;
/// When the most novel image does not fit, one that does must be at least this nearly as novel.
const NEARLY_AS_NOVEL: f32 = 0.8;
/// An image of a wholly new subject counts as this much farther from all that were seen.
const NEW_SUBJECT_LEAD: f32 = 640.0;
/// Where no match is likely, those with this share of the best score stand in for them.
const NEARLY_BEST: f32 = 0.75;

/// An image with its rating, in one word: the highest rating leads, and of equals the earliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rated(u64);

impl Rated {
    fn new(rating: u32, image: usize) -> Self {
        Self(u64::from(rating) << 32 | u64::from(!(image as u32)))
    }

    fn parts(self) -> (u32, usize) {
        ((self.0 >> 32) as u32, !(self.0 as u32) as usize)
    }
}

type Queue = BinaryHeap<Rated>;

pub struct Selection<'a> {
    problem: &'a Problem<'a>,
    demand: Demand,
    seen: Seen<'a>,
    subjects: Subjects,
    chosen: Vec<bool>,
    least_cost: u64,
    pub bits_left: u64,
}

impl<'a> Selection<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let images = problem.bits.len();
        let mut seen = Seen::new(problem);
        let mut subjects = Subjects::new(problem.terms);
        for sent in images..problem.signatures.len() {
            seen.add(sent);
            subjects.add(problem.probabilities_of(sent));
        }
        let best = problem.scores.iter().copied().fold(0.0, f32::max);
        let good = LIKELY.min(NEARLY_BEST * best);
        let matches = (0..images).filter(|&i| problem.scores_of(i).iter().any(|&s| s >= good));
        let mut sizes: Vec<u64> = matches.map(|image| problem.bits[image]).collect();
        sizes.sort_unstable();
        Self {
            problem,
            demand: Demand::new(problem.tasks),
            seen,
            subjects,
            chosen: vec![false; images],
            least_cost: sizes
                .get(sizes.len() / 2)
                .map_or(0, |size| size / SMALLEST_COST)
                .max(1),
            bits_left: problem.budget,
        }
    }

    pub fn must_sends(&mut self) -> Vec<Verdict> {
        let mut picks = Vec::new();
        for image in 0..self.chosen.len() {
            if self.problem.must_send[image] && self.fits(image, 0) {
                picks.push(self.choose(image, Cause::MustSend));
            }
        }
        picks
    }

    /// The best value per bit first, leaving `reserve` bits.
    pub fn matches(&mut self, reserve: u64) -> Vec<Verdict> {
        self.greedy(reserve, Cause::Match, |this, image, freshness| {
            let scores = this.problem.scores_of(image);
            let wanted = this.demand.best_score(scores) * freshness >= POSSIBLE;
            let cost = this.problem.bits[image].max(this.least_cost);
            wanted.then(|| this.demand.value(scores) * freshness / cost as f32)
        })
    }

    /// Bits that a pass does not use are lost, so they go to what repeats least.
    pub fn spares(&mut self) -> Vec<Verdict> {
        self.greedy(0, Cause::Spare, |this, image, freshness| {
            let score = this.demand.best_score(this.problem.scores_of(image));
            (!this.problem.flawed[image]).then_some((1.0 + score) * freshness)
        })
    }

    /// The image that is farthest from all that were seen, again and again, within `share` bits.
    pub fn novelties(&mut self, share: u64) -> Vec<Verdict> {
        let reserve = self.bits_left.saturating_sub(share);
        let sound = self
            .fitting(0)
            .filter(|&i| !self.problem.flawed[i] && self.seen.knows(i));
        let mut queue: Queue = sound.map(|image| Rated::new(u32::MAX, image)).collect();
        let (mut picks, mut least) = (Vec::new(), None);
        while let Some((bound, image)) = queue.pop().map(Rated::parts) {
            if least.is_some_and(|least| bound < least) {
                break;
            }
            if least.is_some() && !self.fits(image, reserve) {
                continue;
            }
            let newness = self.subjects.newness(self.problem.probabilities_of(image));
            let lead = (NEW_SUBJECT_LEAD * newness) as u32;
            let likeness = self
                .seen
                .likeness_unless_nearer(image, bound.saturating_sub(lead));
            if likeness.distance + lead < bound {
                queue.push(Rated::new(likeness.distance + lead, image));
            } else if likeness.freshness() < 0.5 {
                continue;
            } else if self.fits(image, reserve) {
                picks.push(self.choose(image, Cause::Novel));
            } else {
                least = Some((bound as f32 * NEARLY_AS_NOVEL) as u32);
            }
        }
        picks
    }

    /// Why the most wanted of the other images wait.
    pub fn waiting(&mut self, count: usize) -> Vec<Verdict> {
        let problem = self.problem;
        let left = (0..self.chosen.len()).filter(|&image| !self.chosen[image]);
        let rated = left.map(|image| {
            let best = problem
                .scores_of(image)
                .iter()
                .fold(0.0, |best, score| score.max(best));
            let rating = if problem.must_send[image] {
                f32::MAX
            } else {
                best
            };
            Rated::new(rating.to_bits(), image)
        });
        let mut queue: Queue = rated.collect();
        let most_wanted = std::iter::from_fn(|| queue.pop()).take(count);
        most_wanted
            .map(|rated| self.explain(rated.parts().1))
            .collect()
    }

    fn explain(&mut self, image: usize) -> Verdict {
        let scores = self.problem.scores_of(image);
        let best = first_highest(scores.iter().copied()).filter(|&task| scores[task] >= POSSIBLE);
        let open = self.demand.keenest(scores);
        let (cause, task) = if self.problem.bits[image] > self.problem.budget {
            (Cause::TooLarge, best)
        } else if self.problem.must_send[image] {
            (Cause::NoRoom, best)
        } else if self.problem.flawed[image] && best.is_none() {
            (Cause::Flawed, None)
        } else if self.seen.likeness(image).freshness() < 0.5 {
            (Cause::Repeat, best)
        } else if open.is_some() {
            (Cause::NoRoom, open)
        } else if best.is_some() {
            (Cause::QuotaMet, best)
        } else {
            (Cause::NoMatch, None)
        };
        self.verdict(image, cause, task)
    }

    fn greedy(
        &mut self,
        reserve: u64,
        cause: Cause,
        rate: impl Fn(&Self, usize, f32) -> Option<f32>,
    ) -> Vec<Verdict> {
        // Floats that are not negative sort as their bits do.
        let entry = |this: &Self, image: usize, freshness: f32| {
            rate(this, image, freshness).map(|rating| Rated::new(rating.to_bits(), image))
        };
        let mut queue: Queue = self
            .fitting(reserve)
            .filter_map(|i| entry(self, i, 1.0))
            .collect();
        let mut picks = Vec::new();
        while let Some((_, image)) = queue.pop().map(Rated::parts) {
            if !self.fits(image, reserve) {
                continue;
            }
            let leads = |now| queue.peek().is_none_or(|&next| now > next);
            // Comparing costs far more than rating, so only an image that still leads is compared.
            let mut now = entry(self, image, self.seen.last_freshness(image));
            if now.is_some_and(leads) {
                let freshness = self.seen.likeness(image).freshness();
                now = entry(self, image, freshness);
            }
            match now {
                Some(now) if !leads(now) => queue.push(now),
                Some(_) => picks.push(self.choose(image, cause)),
                None => {}
            }
        }
        picks
    }

    fn fits(&self, image: usize, reserve: u64) -> bool {
        self.problem.bits[image].saturating_add(reserve) <= self.bits_left
    }

    fn fitting(&self, reserve: u64) -> impl Iterator<Item = usize> {
        (0..self.chosen.len())
            .filter(move |&image| !self.chosen[image] && self.fits(image, reserve))
    }

    fn choose(&mut self, image: usize, cause: Cause) -> Verdict {
        let scores = self.problem.scores_of(image);
        let task = self
            .demand
            .keenest(scores)
            .filter(|_| cause == Cause::Match);
        let served = self.demand.serve(scores, task);
        let verdict = Verdict {
            served,
            ..self.verdict(image, cause, task)
        };
        self.chosen[image] = true;
        self.bits_left -= self.problem.bits[image];
        self.seen.add(image);
        self.subjects.add(self.problem.probabilities_of(image));
        verdict
    }

    fn verdict(&mut self, image: usize, cause: Cause, task: Option<usize>) -> Verdict {
        let likeness = self.seen.likeness(image);
        let (freshness, most_alike) = (likeness.freshness(), likeness.most_alike);
        Verdict {
            image,
            cause,
            task,
            served: Vec::new(),
            freshness,
            most_alike,
        }
    }
}
