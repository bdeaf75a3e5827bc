//! Up to 65,536 images of one embedding space in one immutable file, by column, in rising number.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Result;
use super::captions::Captions;
use super::checked::{Checked, Span, Writer};
use super::column::{Probability, StoredColumn};
use super::record::{Facts, Record, Source, Space};
use super::tables::{Hashes, Lists};

/// A row's place fits 16 bits.
pub const MOST_ROWS: usize = 1 << 16;

pub type Segment = Checked<Header>;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub space: Space,
    pub sources: Vec<Arc<Source>>,
    pub oldest: u64,
    pub newest: u64,
    pub sols: Option<RangeInclusive<i32>>,
    pub numbers: Span<u64>,
    pub facts: Span<Facts>,
    pub columns: BTreeMap<String, StoredColumn>,
    pub captions: Captions,
    pub frames: Hashes,
    payloads: Lists<u8>,
    embeddings: Span<i16>,
}

impl Segment {
    /// There is at least one record, and their numbers rise.
    pub fn build(space: &Space, records: &[Record]) -> Result<Self> {
        assert!(records.len() <= MOST_ROWS);
        assert!(
            records
                .iter()
                .all(|record| record.embedding.len() == space.size)
        );
        let mut writer = Writer::default();
        let numbers: Vec<u64> = records.iter().map(|record| record.number).collect();
        let frames: Vec<u64> = records.iter().map(|record| record.frame).collect();
        let (sources, facts) = number_sources(records);
        let sols = || facts.iter().filter_map(|facts| facts.sol());
        let header = Header {
            space: space.clone(),
            sources,
            oldest: numbers[0],
            newest: numbers[numbers.len() - 1],
            sols: sols()
                .min()
                .zip(sols().max())
                .map(|(first, last)| first..=last),
            numbers: writer.array(&numbers),
            facts: writer.array(&facts),
            columns: write_columns(&mut writer, records),
            captions: Captions::write(&mut writer, records.iter().map(|r| &*r.caption)),
            frames: Hashes::write(&mut writer, &frames),
            payloads: Lists::write(&mut writer, records.iter().map(|r| &*r.payload)),
            embeddings: writer.joined(records.iter().map(|r| &*r.embedding)),
        };
        writer.finish(header)
    }

    pub fn rows(&self) -> usize {
        self.header.numbers.len
    }

    pub fn row_of(&self, number: u64) -> Result<Option<usize>> {
        if !(self.header.oldest..=self.header.newest).contains(&number) {
            return Ok(None);
        }
        Ok(self
            .file
            .read(self.header.numbers)?
            .binary_search(&number)
            .ok())
    }

    pub fn number(&self, row: usize) -> Result<u64> {
        self.file.item(self.header.numbers, row)
    }

    pub fn facts(&self, row: usize) -> Result<Facts> {
        self.file.item(self.header.facts, row)
    }

    pub fn frame(&self, row: usize) -> Result<u64> {
        self.file.item(self.header.frames.hashes, row)
    }

    pub fn caption(&self, row: usize) -> Result<&str> {
        let captions = &self.header.captions;
        captions.text(&self.file, self.file.item(captions.of_row, row)?.into())
    }

    pub fn payload(&self, row: usize) -> Result<&[u8]> {
        self.header.payloads.get(&self.file, row)
    }

    pub fn embedding(&self, row: usize) -> Result<&[i16]> {
        let size = self.header.space.size;
        self.file
            .slice(self.header.embeddings, row * size..(row + 1) * size)
    }

    /// The rows as records again, with their corrections among their probabilities.
    pub fn records(&self, rows: &[usize]) -> Result<Vec<Record<'_>>> {
        let terms: Arc<[String]> = self.header.columns.keys().cloned().collect();
        let columns = self
            .header
            .columns
            .values()
            .map(|at| at.read(&self.file, self.rows()));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> = columns
            .iter()
            .map(|at| at.values().as_flattened())
            .collect();
        let record = |&row: &usize| {
            let facts = self.facts(row)?;
            Ok(Record {
                number: self.number(row)?,
                source: self.header.sources[facts.source()].clone(),
                facts,
                frame: self.frame(row)?,
                caption: self.caption(row)?.into(),
                terms: terms.clone(),
                probabilities: columns.iter().map(|values| values[row]).collect(),
                corrections: Vec::new(),
                embedding: self.embedding(row)?.into(),
                payload: self.payload(row)?.into(),
            })
        };
        rows.iter().map(record).collect()
    }
}

fn number_sources(records: &[Record]) -> (Vec<Arc<Source>>, Vec<Facts>) {
    let mut sources = Vec::new();
    let mut places: HashMap<&Source, u16> = HashMap::default();
    let facts = records.iter().map(|record| {
        let mut facts = record.facts;
        facts.source = *places.entry(&record.source).or_insert_with(|| {
            sources.push(record.source.clone());
            (sources.len() - 1) as u16
        });
        facts
    });
    let facts = facts.collect();
    (sources, facts)
}

fn write_columns(writer: &mut Writer, records: &[Record]) -> BTreeMap<String, StoredColumn> {
    let mut columns: BTreeMap<&str, Vec<Probability>> = BTreeMap::new();
    let unknown = || vec![Probability::UNKNOWN; records.len()];
    let mut first_row = 0;
    for run in records.chunk_by(|one, next| Arc::ptr_eq(&one.terms, &next.terms)) {
        for (place, term) in run[0].terms.iter().enumerate() {
            let values = &mut columns.entry(term).or_insert_with(unknown)[first_row..];
            for (value, record) in values.iter_mut().zip(run) {
                *value = record.probabilities[place];
            }
        }
        first_row += run.len();
    }
    for (row, record) in records.iter().enumerate() {
        for (term, value) in &record.corrections {
            columns.entry(term).or_insert_with(unknown)[row] = *value;
        }
    }
    columns.retain(|_, values| values.iter().any(|value| value.known().is_some()));
    let stored = columns.iter();
    stored
        .map(|(term, values)| (term.to_string(), StoredColumn::write(writer, values)))
        .collect()
}
