//! What each task still wants. A task's next match is worth less the more it has had.

use super::{LIKELY, POSSIBLE, Task};

/// A task's next match is worth half once it has had this many, and a third after twice as many.
const HALVED_AFTER: f32 = 8.0;
/// Worth falls in steps. If it fell with every image, the whole queue would have to be rated
/// again each time, and planning would take quadratic time.
const STEP: f32 = 0.87;

struct Account {
    weight: f32,
    room: u32,
    matches: f32,
    /// The present step, as a share of the weight.
    share: f32,
}

impl Account {
    fn add(&mut self, matches: f32) {
        self.matches += matches;
        while self.share * STEP * (1.0 + self.matches / HALVED_AFTER) >= 1.0 {
            self.share *= STEP;
        }
    }

    fn worth(&self, score: f32) -> f32 {
        if self.room > 0 && score >= POSSIBLE {
            self.weight * self.share * score
        } else {
            0.0
        }
    }
}

pub struct Demand(Vec<Account>);

impl Demand {
    pub fn new(tasks: &[Task]) -> Self {
        let accounts = tasks.iter().map(|task| {
            let mut account = Account {
                weight: task.weight,
                room: task.room,
                matches: 0.0,
                share: 1.0,
            };
            account.add(task.recent_matches);
            account
        });
        Self(accounts.collect())
    }

    /// An image's expected value, given its score for each task. It never rises during a plan.
    pub fn value(&self, scores: &[f32]) -> f32 {
        self.0
            .iter()
            .zip(scores)
            .map(|(account, &score)| account.worth(score))
            .sum()
    }

    /// The highest of the scores that are for tasks with room.
    pub fn best_score(&self, scores: &[f32]) -> f32 {
        let open = self
            .0
            .iter()
            .zip(scores)
            .filter(|(account, _)| account.room > 0);
        open.fold(0.0, |best, (_, &score)| score.max(best))
    }

    /// The task that gains most from the image.
    pub fn keenest(&self, scores: &[f32]) -> Option<usize> {
        first_highest(
            self.0
                .iter()
                .zip(scores)
                .map(|(account, &score)| account.worth(score)),
        )
    }

    /// Counts an image for the task that it is sent for, and for all that it likely meets.
    pub fn serve(&mut self, scores: &[f32], sent_for: Option<usize>) -> Vec<u32> {
        let mut served = Vec::new();
        for (task, (account, &score)) in self.0.iter_mut().zip(scores).enumerate() {
            if account.room > 0 && (score >= LIKELY || sent_for == Some(task)) {
                account.room -= 1;
                account.add(1.0);
                served.push(task as u32);
            }
        }
        served
    }
}

/// Where the highest value is, if it is above 0.
pub fn first_highest(values: impl Iterator<Item = f32>) -> Option<usize> {
    let above_zero = values.enumerate().filter(|(_, value)| *value > 0.0);
    above_zero
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map(|(at, _)| at)
}
