//! The index at one moment. A change makes a new view that shares the files, so no search waits.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Result;
use super::lesson::Lesson;
use super::part::Part;
use super::record::{Record, Space};
use super::segment::{MOST_ROWS, Segment};

/// This many parts of about one size become one, so that a row is rewritten only a few times.
const MERGED_AT_ONCE: usize = 4;

/// How far into which change feed the index has read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub feed: String,
    pub sequence: u64,
}

#[derive(Clone)]
pub struct View {
    pub position: Position,
    /// That with the newest image first. An image is live in one part at most.
    pub parts: Vec<Arc<Part>>,
    pub lessons: BTreeMap<String, Arc<Lesson>>,
    pub segment_rows: usize,
}

impl Default for View {
    fn default() -> Self {
        Self {
            position: Position::default(),
            parts: Vec::new(),
            lessons: BTreeMap::new(),
            segment_rows: MOST_ROWS,
        }
    }
}

impl View {
    /// Adds images, or replaces those of the same numbers.
    pub fn put(&mut self, space: &Space, mut records: Vec<Record>) -> Result<()> {
        records.reverse();
        records.sort_by_key(|record| record.number);
        records.dedup_by_key(|record| record.number);
        self.remove(
            &records
                .iter()
                .map(|record| record.number)
                .collect::<Vec<_>>(),
        )?;
        self.append(space, &records)
    }

    pub fn remove(&mut self, numbers: &[u64]) -> Result<()> {
        let mut numbers = numbers.to_vec();
        numbers.sort_unstable();
        for part in &mut self.parts {
            let header = &part.segment.header;
            let first = numbers.partition_point(|&number| number < header.oldest);
            let end = numbers.partition_point(|&number| number <= header.newest);
            for &number in &numbers[first..end] {
                if let Some(row) = part.live_row_of(number)? {
                    Arc::make_mut(part).drop_row(row)?;
                }
            }
        }
        self.parts.retain(|part| part.census.live > 0);
        Ok(())
    }

    /// With no lesson, the term is forgotten.
    pub fn teach(&mut self, term: &str, lesson: Option<Lesson>) -> Result<()> {
        let parts = self.parts.par_iter_mut();
        parts.try_for_each(|part| Arc::make_mut(part).teach(term, lesson.as_ref()))?;
        match lesson {
            Some(lesson) => self.lessons.insert(term.to_owned(), Arc::new(lesson)),
            None => self.lessons.remove(term),
        };
        Ok(())
    }

    /// Joins small parts, and rewrites those that are mostly dropped rows. No result changes.
    pub fn compact(&mut self) -> Result<()> {
        while let Some(places) = self.next_merge() {
            let merged: Vec<_> = places
                .iter()
                .rev()
                .map(|&at| self.parts.remove(at))
                .collect();
            let mut records = Vec::new();
            for part in &merged {
                records.extend(
                    part.segment
                        .records(&part.live_rows().collect::<Vec<_>>())?,
                );
            }
            records.sort_by_key(|record| record.number);
            self.append(&merged[0].segment.header.space, &records)?;
        }
        Ok(())
    }

    /// The part and the row of an image.
    pub fn find(&self, number: u64) -> Result<Option<(&Part, usize)>> {
        for part in &self.parts {
            if let Some(row) = part.live_row_of(number)? {
                return Ok(Some((part, row)));
            }
        }
        Ok(None)
    }

    fn append(&mut self, space: &Space, records: &[Record]) -> Result<()> {
        for records in records.chunks(self.segment_rows) {
            self.parts.push(Arc::new(Part::new(
                Segment::build(space, records)?,
                &self.lessons,
            )?));
        }
        self.parts
            .sort_by_key(|part| Reverse(part.segment.header.newest));
        Ok(())
    }

    /// Rising places of parts that should become one.
    fn next_merge(&self) -> Option<Vec<usize>> {
        let mut tiers: BTreeMap<(&Space, u32), (Vec<usize>, usize)> = BTreeMap::new();
        for (place, part) in self.parts.iter().enumerate() {
            let live = part.census.live;
            if live * 2 < part.segment.rows() {
                return Some(vec![place]);
            }
            if live * 2 >= self.segment_rows {
                continue;
            }
            let tier = (&part.segment.header.space, live.ilog(MERGED_AT_ONCE));
            let (places, rows) = tiers.entry(tier).or_default();
            if *rows + live > self.segment_rows {
                return Some(places.clone());
            }
            places.push(place);
            *rows += live;
            if places.len() == MERGED_AT_ONCE {
                return Some(places.clone());
            }
        }
        None
    }
}
