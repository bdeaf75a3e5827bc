//! What there is to search for and to filter by.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::part::TermCount;
use super::view::View;

#[derive(Debug, Default, PartialEq)]
pub struct Summary<'a> {
    pub images: u64,
    pub missions: BTreeMap<&'a str, u64>,
    pub cameras: BTreeMap<&'a str, u64>,
    pub model_versions: BTreeMap<&'a str, u64>,
    pub spaces: BTreeMap<&'a str, u64>,
    pub terms: BTreeMap<&'a str, TermCount>,
}

impl View {
    pub fn summary(&self) -> Summary<'_> {
        let mut summary = Summary::default();
        for part in &self.parts {
            let (header, census) = (&part.segment.header, &part.census);
            summary.images += census.live as u64;
            *summary.spaces.entry(&header.space.name).or_default() += census.live as u64;
            for (source, &images) in header.sources.iter().zip(&census.by_source) {
                for (counts, name) in [
                    (&mut summary.missions, &source.mission),
                    (&mut summary.cameras, &source.camera),
                    (&mut summary.model_versions, &source.model_version),
                ] {
                    if images > 0 && !name.is_empty() {
                        *counts.entry(name).or_default() += images;
                    }
                }
            }
            for (term, &count) in census.by_term.iter().filter(|(_, count)| count.known > 0) {
                summary.terms.entry(term).or_default().add(count);
            }
        }
        summary
    }

    /// No image has a higher number.
    pub fn newest(&self) -> u64 {
        self.parts
            .first()
            .map_or(0, |part| part.segment.header.newest)
    }

    /// No image has a sol outside these.
    pub fn sols(&self) -> Option<RangeInclusive<i32>> {
        let ranges = self
            .parts
            .iter()
            .filter_map(|part| part.segment.header.sols.clone());
        ranges.reduce(|one, other| *one.start().min(other.start())..=*one.end().max(other.end()))
    }
}
