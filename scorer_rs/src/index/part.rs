//! A segment with what has changed since it was written: dropped rows and taught terms.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Result;
use super::checked::Mapped;
use super::column::{Column, Probability, StoredColumn};
use super::lesson::{Lesson, TaughtColumn};
use super::segment::Segment;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TermCount {
    /// Images that have a probability for the term.
    pub known: u64,
    /// Those where it is a half or more.
    pub likely: u64,
}

impl TermCount {
    fn of(value: Probability) -> Self {
        Self {
            known: value.known().is_some().into(),
            likely: (value.value() >= 0.5).into(),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.known += other.known;
        self.likely += other.likely;
    }
}

/// Which rows are live, and counts over them, so that describing the index reads no column.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Census {
    /// A bit for each row that was removed or replaced. Empty until one is.
    dropped: Vec<u64>,
    pub live: usize,
    pub by_source: Vec<u64>,
    pub by_term: BTreeMap<String, TermCount>,
}

#[derive(Clone)]
pub struct Part {
    pub segment: Arc<Segment>,
    pub taught: BTreeMap<String, Arc<TaughtColumn>>,
    pub census: Census,
}

impl Part {
    pub fn new(segment: Segment, lessons: &BTreeMap<String, Arc<Lesson>>) -> Result<Self> {
        let mut by_source = vec![0; segment.header.sources.len()];
        for facts in segment.file.read(segment.header.facts)? {
            by_source[facts.source()] += 1;
        }
        let census = Census {
            live: segment.rows(),
            by_source,
            ..Census::default()
        };
        let segment = Arc::new(segment);
        let mut part = Self {
            segment: segment.clone(),
            taught: BTreeMap::new(),
            census,
        };
        for term in segment.header.columns.keys() {
            part.count(term)?;
        }
        for (term, lesson) in lessons {
            part.teach(term, Some(lesson))?;
        }
        Ok(part)
    }

    #[inline]
    pub fn is_live(&self, row: usize) -> bool {
        self.census
            .dropped
            .get(row / 64)
            .is_none_or(|bits| bits >> (row % 64) & 1 == 0)
    }

    pub fn live_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.segment.rows()).filter(|&row| self.is_live(row))
    }

    pub fn live_row_of(&self, number: u64) -> Result<Option<usize>> {
        Ok(self
            .segment
            .row_of(number)?
            .filter(|&row| self.is_live(row)))
    }

    pub fn stored(&self, term: &str) -> Option<(&StoredColumn, &Mapped)> {
        match self.taught.get(term) {
            Some(taught) => Some((&taught.header, &taught.file)),
            None => Some((self.segment.header.columns.get(term)?, &self.segment.file)),
        }
    }

    pub fn column(&self, term: &str) -> Result<Column<'_>> {
        match self.stored(term) {
            Some((column, file)) => column.read(file, self.segment.rows()),
            None => Ok(Column::sparse(&[], self.segment.rows())),
        }
    }

    pub fn probability(&self, term: &str, row: usize) -> Result<Probability> {
        self.stored(term)
            .map_or(Ok(Probability::UNKNOWN), |(column, file)| {
                column.get(file, row)
            })
    }

    /// With no lesson, the term is forgotten.
    pub fn teach(&mut self, term: &str, lesson: Option<&Lesson>) -> Result<()> {
        match lesson {
            Some(lesson) => {
                let column = Arc::new(lesson.column(term, &self.segment)?);
                self.taught.insert(term.to_owned(), column)
            }
            None => self.taught.remove(term),
        };
        self.count(term)
    }

    pub fn drop_row(&mut self, row: usize) -> Result<()> {
        let mut by_term = std::mem::take(&mut self.census.by_term);
        for (term, count) in &mut by_term {
            let gone = TermCount::of(self.probability(term, row)?);
            count.known -= gone.known;
            count.likely -= gone.likely;
        }
        let census = &mut self.census;
        census.by_term = by_term;
        census.by_source[self.segment.facts(row)?.source()] -= 1;
        census.live -= 1;
        census.dropped.resize(self.segment.rows().div_ceil(64), 0);
        census.dropped[row / 64] |= 1 << (row % 64);
        Ok(())
    }

    fn count(&mut self, term: &str) -> Result<()> {
        let column = self.column(term)?;
        let values = column.values().as_flattened();
        let mut count = TermCount::default();
        self.live_rows()
            .for_each(|row| count.add(TermCount::of(values[row])));
        self.census.by_term.insert(term.to_owned(), count);
        Ok(())
    }
}
