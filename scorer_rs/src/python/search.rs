//! The arguments and results of a search, as Python has them.

use std::cmp::Reverse;

use pyo3::prelude::*;

use crate::index::Result;
use crate::search::{self, Hit, Page, Rank};

/// Missions, cameras, the first and last sol, and the first and last image number.
#[derive(FromPyObject)]
pub struct Filter(
    Option<Vec<String>>,
    Option<Vec<String>>,
    Option<(i32, i32)>,
    (u64, u64),
);

impl From<Filter> for search::Filter {
    fn from(Filter(missions, cameras, sols, numbers): Filter) -> Self {
        let sols = sols.map(|(first, last)| first..=last);
        Self {
            missions,
            cameras,
            sols,
            numbers: numbers.0..=numbers.1,
        }
    }
}

/// A rank: familiar, score, place, follows and number.
type Cursor = (bool, f32, u64, bool, u64);

/// The last image of the page before, the size, and whether to fold near-identical frames.
#[derive(FromPyObject)]
pub struct Paging(Option<Cursor>, usize, bool);

impl From<Paging> for search::Paging {
    fn from(Paging(after, size, fold): Paging) -> Self {
        let after = after.map(|(familiar, score, place, follows, number)| Rank {
            familiar,
            score,
            place,
            follows: Reverse(follows),
            number,
        });
        Self { after, size, fold }
    }
}

/// Groups of images, each its payload, score and probabilities; then where the next page starts.
pub type Found<'a> = (Vec<Vec<(&'a [u8], f32, Vec<f32>)>>, Option<Cursor>);

pub fn found<'a>(page: Page<'a>, terms: &[String]) -> Result<Found<'a>> {
    let image = |hit: &Hit<'a>| {
        let probability = |term: &String| {
            Ok(hit
                .part
                .probability(term, hit.row)?
                .known()
                .unwrap_or(f32::NAN))
        };
        let probabilities = terms.iter().map(probability).collect::<Result<_>>()?;
        Ok((
            hit.part.segment.payload(hit.row)?,
            hit.score(),
            probabilities,
        ))
    };
    let last = page
        .last
        .map(|at| (at.familiar, at.score, at.place, at.follows.0, at.number));
    let groups = page
        .groups
        .iter()
        .map(|group| group.iter().map(image).collect());
    Ok((groups.collect::<Result<_>>()?, last))
}
