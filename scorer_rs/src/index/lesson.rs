//! A term that people taught from examples, and its column of probabilities.

use std::collections::BTreeMap;

use half::f16;
use serde::{Deserialize, Serialize};

use super::Result;
use super::checked::{Checked, Writer};
use super::column::{Probability, StoredColumn};
use super::embedding::{cosine, length, quantize};
use super::segment::Segment;

/// A file of its own, since a term changes with each answer and its segment never does.
pub type TaughtColumn = Checked<StoredColumn>;

#[derive(Serialize, Deserialize)]
pub struct Lesson {
    space: String,
    direction: Vec<i16>,
    steepness: f32,
    bias: f32,
    /// By image number, whether the image shows the term.
    pub examples: BTreeMap<u64, bool>,
}

impl Lesson {
    pub fn new(space: String, weights: &[f32], bias: f32, examples: BTreeMap<u64, bool>) -> Self {
        Self {
            space,
            direction: quantize(weights),
            steepness: length(weights),
            bias,
            examples,
        }
    }

    /// People's answers count first, then their captions, then the weights, then the model.
    pub fn column(&self, term: &str, segment: &Segment) -> Result<TaughtColumn> {
        let header = &segment.header;
        let mut values = match header.columns.get(term) {
            Some(stored) => {
                let column = stored.read(&segment.file, segment.rows())?;
                column.values().as_flattened()[..segment.rows()].to_vec()
            }
            None => vec![Probability::UNKNOWN; segment.rows()],
        };
        if header.space.name == self.space && header.space.size == self.direction.len() {
            for (row, value) in values.iter_mut().enumerate() {
                let certain = [Probability::NO, Probability::YES].contains(value);
                if !(certain && segment.facts(row)?.is_accepted()) {
                    *value = self.probability(segment.embedding(row)?);
                }
            }
        }
        for (&number, &shows) in self.examples.range(header.oldest..=header.newest) {
            if let Some(row) = segment.row_of(number)? {
                values[row] = if shows {
                    Probability::YES
                } else {
                    Probability::NO
                };
            }
        }
        let mut writer = Writer::default();
        let column = StoredColumn::write(&mut writer, &values);
        writer.finish(column)
    }

    fn probability(&self, embedding: &[i16]) -> Probability {
        let logit = self.steepness * cosine(&self.direction, embedding) + self.bias;
        Probability::new(f16::from_f32(1.0 / (1.0 + (-logit).exp())))
    }
}
