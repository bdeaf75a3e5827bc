//! From n-gram counts to a score.

use std::sync::LazyLock;

use super::{ORDERS, Overlap};

pub const PUBLISHED_WEIGHTS: [f64; ORDERS] = [0.8, 0.15, 0.045, 0.005];

static SMALL_LOGS: LazyLock<[f64; 64]> =
    LazyLock::new(|| std::array::from_fn(|count| (count as f64).ln()));

#[derive(Clone, Copy)]
pub struct Formula {
    weights: [f64; ORDERS],
    smoothed: bool,
}

impl Formula {
    /// Smoothing adds one to both counts of each order above the first (Lin and Och, 2004), and
    /// shares the weights among the orders that both the caption and a task are long enough for.
    pub fn new(weights: [f64; ORDERS], smoothed: bool) -> Self {
        Self { weights, smoothed }
    }

    /// The longest task, not the closest: that is how the published formula differs from corpus BLEU.
    #[inline(always)]
    pub fn log_score(&self, overlap: Overlap, longest_task: u32) -> f64 {
        let Overlap { words, matches } = overlap;
        if matches[0] == 0 {
            return f64::NEG_INFINITY;
        }
        let orders = if self.smoothed {
            words.min(longest_task) as usize
        } else {
            ORDERS
        };
        let (mut sum, mut total_weight) = (0.0, 0.0);
        for (order, &weight) in self.weights.iter().enumerate().take(orders) {
            if weight == 0.0 {
                continue;
            }
            let added = u32::from(self.smoothed && order > 0);
            if matches[order] + added == 0 {
                return f64::NEG_INFINITY;
            }
            sum += weight * (log(matches[order] + added) - log(words - order as u32 + added));
            total_weight += weight;
        }
        if self.smoothed && total_weight > 0.0 {
            sum /= total_weight;
        }
        sum + (1.0 - f64::from(longest_task) / f64::from(words)).min(0.0)
    }
}

#[inline(always)]
fn log(count: u32) -> f64 {
    let small = SMALL_LOGS.get(count as usize).copied();
    small.unwrap_or_else(|| f64::from(count).ln())
}
