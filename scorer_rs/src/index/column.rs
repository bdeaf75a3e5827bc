//! One term's probabilities in one segment, as the very float16 values that the archive holds.

use std::borrow::Cow;

use half::f16;
use serde::{Deserialize, Serialize};

use super::Result;
use super::checked::{Mapped, Span, Writer};

/// Rows are bounded, scored and skipped this many at a time.
pub const BLOCK: usize = 64;
pub type Block = [Probability; BLOCK];

/// A word from a few people's captions takes no room in the other rows.
const SPARSE_BELOW_ONE_IN: usize = 16;

/// A float16 from 0 to 1. Such bits sort as their values do.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Probability(u16);

impl Probability {
    /// Minus zero: it counts as 0, but shows that the image's model does not know the term.
    pub const UNKNOWN: Self = Self(0x8000);
    pub const NO: Self = Self(0);
    pub const YES: Self = Self(f16::ONE.to_bits());

    pub fn new(value: f16) -> Self {
        if value > f16::ZERO {
            Self(value.to_bits().min(Self::YES.0))
        } else {
            Self::NO
        }
    }

    pub fn known(self) -> Option<f32> {
        (self != Self::UNKNOWN).then(|| self.value())
    }

    /// Written out so that it compiles to vector instructions on every processor.
    #[inline(always)]
    pub fn value(self) -> f32 {
        let bits = u32::from(self.size());
        let normal = f32::from_bits((bits << 13) + (112 << 23));
        if bits < 0x400 {
            bits as i32 as f32 / (1 << 24) as f32
        } else {
            normal
        }
    }

    #[inline(always)]
    fn size(self) -> u16 {
        self.0 & 0x7fff
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredColumn {
    layout: Layout,
    pub highest: f32,
    pub lowest: f32,
}

#[derive(Serialize, Deserialize)]
enum Layout {
    Dense(Span<u16>),
    /// Rising rows, each with its value.
    Sparse(Span<[u16; 2]>),
}

impl StoredColumn {
    pub fn write(writer: &mut Writer, values: &[Probability]) -> Self {
        let known = values
            .iter()
            .filter(|&&value| value != Probability::UNKNOWN)
            .count();
        let layout = if known * SPARSE_BELOW_ONE_IN < values.len() {
            let entries = values
                .iter()
                .enumerate()
                .map(|(row, value)| [row as u16, value.0]);
            let entries = entries.filter(|entry| entry[1] != Probability::UNKNOWN.0);
            Layout::Sparse(writer.array(&entries.collect::<Vec<_>>()))
        } else {
            Layout::Dense(writer.array(bytemuck::cast_slice(&with_bounds(values.to_vec()))))
        };
        Self {
            layout,
            highest: highest(values).value(),
            lowest: lowest(values).value(),
        }
    }

    pub fn read<'a>(&self, file: &'a Mapped, rows: usize) -> Result<Column<'a>> {
        match self.layout {
            Layout::Dense(span) => {
                let cells = Cow::Borrowed(bytemuck::cast_slice(file.read(span)?));
                Ok(Column {
                    cells,
                    blocks: rows.div_ceil(BLOCK),
                })
            }
            Layout::Sparse(span) => Ok(Column::sparse(file.read(span)?, rows)),
        }
    }

    pub fn get(&self, file: &Mapped, row: usize) -> Result<Probability> {
        Ok(match self.layout {
            Layout::Dense(span) => Probability(file.item(span, row)?),
            Layout::Sparse(span) => {
                let entries = file.read(span)?;
                let found = entries.binary_search_by_key(&(row as u16), |entry| entry[0]);
                found.map_or(Probability::UNKNOWN, |at| Probability(entries[at][1]))
            }
        })
    }
}

/// The rows' values, then each block's highest, then each block's lowest, all in whole blocks.
pub struct Column<'a> {
    cells: Cow<'a, [Probability]>,
    blocks: usize,
}

impl Column<'_> {
    pub fn sparse(entries: &[[u16; 2]], rows: usize) -> Self {
        let mut values = vec![Probability::UNKNOWN; rows];
        for &[row, value] in entries {
            values[row as usize] = Probability(value);
        }
        Self {
            cells: Cow::Owned(with_bounds(values)),
            blocks: rows.div_ceil(BLOCK),
        }
    }

    /// Padded with unknown values.
    #[inline(always)]
    pub fn values(&self) -> &[Block] {
        &self.cells.as_chunks().0[..self.blocks]
    }

    /// For each block, the value that favours a query most: its lowest when the term is negated.
    #[inline(always)]
    pub fn bounds(&self, negated: bool) -> &[Block] {
        let bounds = &self.cells.as_chunks().0[self.blocks..];
        let (highs, lows) = bounds.split_at(bounds.len() / 2);
        if negated { lows } else { highs }
    }
}

fn with_bounds(mut cells: Vec<Probability>) -> Vec<Probability> {
    let highs: Vec<_> = cells.chunks(BLOCK).map(highest).collect();
    let lows: Vec<_> = cells.chunks(BLOCK).map(lowest).collect();
    for more in [highs, lows, Vec::new()] {
        cells.resize(cells.len().next_multiple_of(BLOCK), Probability::UNKNOWN);
        cells.extend(more);
    }
    cells
}

fn highest(values: &[Probability]) -> Probability {
    Probability(values.iter().fold(0, |most, value| most.max(value.size())))
}

fn lowest(values: &[Probability]) -> Probability {
    Probability(
        values
            .iter()
            .fold(Probability::YES.0, |least, value| least.min(value.size())),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_float16_from_0_to_1_keeps_its_value() {
        for value in (0..=f16::ONE.to_bits()).map(f16::from_bits) {
            assert_eq!(Probability::new(value).known(), Some(value.to_f32()));
        }
    }

    #[test]
    fn what_is_no_probability_is_brought_into_range() {
        let values = [f16::NAN, f16::NEG_ONE, f16::NEG_ZERO, f16::INFINITY];
        assert_eq!(
            values.map(|value| Probability::new(value).value()),
            [0.0, 0.0, 0.0, 1.0]
        );
    }
}
