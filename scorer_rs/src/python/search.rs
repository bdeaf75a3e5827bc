//! The arguments and results of a search, as Python has them.

use pyo3::prelude::*;

use crate::index::Result;
use crate::search::{self, Hit, Page};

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

#[derive(FromPyObject)]
pub struct Paging(usize, usize, bool);

impl From<Paging> for search::Paging {
    fn from(Paging(offset, size, fold): Paging) -> Self {
        Self { offset, size, fold }
    }
}

/// Groups of images, each its payload, score and probabilities; then the next page's offset.
pub type Found<'a> = (Vec<Vec<(&'a [u8], f32, Vec<f32>)>>, Option<usize>);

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
    let groups = page
        .groups
        .iter()
        .map(|group| group.iter().map(image).collect());
    Ok((groups.collect::<Result<_>>()?, page.next_offset))
}
