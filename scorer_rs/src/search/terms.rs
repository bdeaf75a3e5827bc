//! The `terms` ranker over one part, newest row first.
//!
//! Every factor of a score is at most 1, so a product of some factors, or of their bounds, bounds
//! the score even after rounding. A part, a block or the rest of a product is skipped as soon as
//! its bound falls below what the results so far need.

use std::hint::black_box;

use multiversion::multiversion;

use super::filter::Gate;
use super::top::Top;
use crate::bleu::ORDERS;
use crate::index::captions::{Gram, grams};
use crate::index::column::{BLOCK, Block, Column};
use crate::index::{Part, Result};
use crate::ranker::{Clause, Phrase};
use crate::tokens::has_phrase;

/// Below any score.
const FILTERED: f32 = -1.0;
/// In place of a count, for a caption that lacks a quoted phrase.
const NO_PHRASE: i16 = -1;

/// A clause with what every part needs of it.
pub struct Plan<'a> {
    clause: &'a Clause,
    related: Vec<Gram>,
}

impl<'a> Plan<'a> {
    pub fn new(clause: &'a Clause) -> Self {
        let mut related = grams(clause.wording.words());
        related.retain(|gram| gram.order > 0);
        Self { clause, related }
    }

    /// None when no row of the part can get the score that is needed.
    #[inline(always)]
    fn open<'p>(&'p self, part: &'p Part, needed: f32) -> Result<Option<Scan<'p>>> {
        let bound = self.clause.factors.iter().fold(1.0, |bound, factor| {
            let range = part
                .stored(&factor.term)
                .map(|(at, _)| (at.lowest, at.highest));
            let (lowest, highest) = range.unwrap_or_default();
            bound
                * if factor.negated {
                    1.0 - lowest
                } else {
                    highest
                }
        });
        if bound < needed {
            return Ok(None);
        }
        let shared = self.shared_grams(part)?;
        let best_caption =
            self.caption_factor(shared.iter().copied().reduce(i16::max).unwrap_or(0));
        if best_caption == FILTERED || bound * best_caption < needed {
            return Ok(None);
        }
        let factors = self.clause.factors.iter();
        let factors = factors.map(|factor| Ok((part.column(&factor.term)?, factor.negated)));
        let factors = factors.collect::<Result<_>>()?;
        Ok(Some(Scan {
            factors,
            plan: self,
            shared,
            best_caption,
            promising: 0,
            products: Vec::new(),
        }))
    }

    /// For each distinct caption, how many of the related n-grams it has, or `NO_PHRASE`.
    /// Empty when captions do not matter.
    #[inline(always)]
    fn shared_grams(&self, part: &Part) -> Result<Vec<i16>> {
        if self.related.is_empty() && self.clause.phrases.is_empty() {
            return Ok(Vec::new());
        }
        let mut shared = count_grams(part, &self.related)?;
        for phrase in &self.clause.phrases {
            filter_by_phrase(part, phrase, &mut shared)?;
        }
        Ok(shared)
    }

    #[inline(always)]
    fn caption_factor(&self, shared: i16) -> f32 {
        u32::try_from(shared).map_or(FILTERED, |shared| self.clause.caption_factor(shared))
    }
}

fn count_grams(part: &Part, grams: &[Gram]) -> Result<Vec<i16>> {
    let segment = &part.segment;
    segment
        .header
        .captions
        .tally(&segment.file, grams, |count, _| *count += 1)
}

fn filter_by_phrase(part: &Part, phrase: &Phrase, shared: &mut [i16]) -> Result<()> {
    let (captions, file) = (&part.segment.header.captions, &part.segment.file);
    let length = phrase.len();
    let mut wanted = grams(std::slice::from_ref(phrase));
    wanted.retain(|gram| gram.order + 1 == length.min(ORDERS));
    for (caption, &count) in count_grams(part, &wanted)?.iter().enumerate() {
        // A longer phrase's n-grams could all be there, but apart.
        let found = count as usize == wanted.len()
            && (length <= ORDERS || has_phrase(captions.text(file, caption)?, phrase));
        if !found {
            shared[caption] = NO_PHRASE;
        }
    }
    Ok(())
}

struct Scan<'p> {
    plan: &'p Plan<'p>,
    factors: Vec<(Column<'p>, bool)>,
    shared: Vec<i16>,
    /// The most that any caption of the part multiplies a probability by.
    best_caption: f32,
    /// A bit for each block of the stretch being scanned that has a row which could be enough.
    promising: u64,
    /// The probabilities of those blocks' rows.
    products: Vec<[f32; BLOCK]>,
}

impl Scan<'_> {
    /// Takes a stretch of 64 blocks through one term after another, and drops blocks on the way.
    #[inline(always)]
    fn narrow(&mut self, stretch: usize, blocks: usize, needed: f32) {
        let mut bounds = [1.0; BLOCK];
        for (column, negated) in &self.factors {
            multiply(&mut bounds, &column.bounds(*negated)[stretch], *negated);
        }
        let mut promising = self.enough(&bounds, needed) & first_bits(blocks - stretch * BLOCK);
        for place in highest_first(promising) {
            self.products.resize(BLOCK, [1.0; BLOCK]);
            self.products[place] = [1.0; BLOCK];
        }
        for (column, negated) in &self.factors {
            let values = &column.values()[stretch * BLOCK..];
            // A scan mostly waits for memory. These reads fetch all the blocks' lines side by side.
            for place in highest_first(promising) {
                black_box((values[place][0], values[place][BLOCK / 2]));
            }
            for place in highest_first(promising) {
                multiply(&mut self.products[place], &values[place], *negated);
                let reaches = |any, product: &f32| any | (product * self.best_caption >= needed);
                promising ^= u64::from(!self.products[place].iter().fold(false, reaches)) << place;
            }
        }
        self.promising = promising;
    }

    /// A bit for each product that the best caption would leave high enough.
    #[inline(always)]
    fn enough(&self, products: &[f32; BLOCK], needed: f32) -> u64 {
        let mut enough = 0;
        for (place, product) in products.iter().enumerate() {
            enough |= u64::from(product * self.best_caption >= needed) << place;
        }
        enough
    }
}

#[inline(always)]
fn multiply(products: &mut [f32; BLOCK], values: &Block, negated: bool) {
    let (offset, sign) = if negated { (1.0, -1.0) } else { (0.0, 1.0) };
    for (product, value) in products.iter_mut().zip(values) {
        *product *= offset + sign * value.value();
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+lzcnt", "x86_64+avx2+lzcnt"))]
pub fn scan<'p>(plans: &[Plan], gate: &Gate<'_, 'p>, top: &mut Top<'p>) -> Result<()> {
    let segment = &gate.part.segment;
    let mut needed = top.needed(segment.header.newest);
    let mut scans = Vec::new();
    for plan in plans {
        scans.extend(plan.open(gate.part, needed)?);
    }
    if scans.is_empty() {
        return Ok(());
    }
    let blocks = segment.rows().div_ceil(BLOCK);
    for stretch in (0..blocks.div_ceil(BLOCK)).rev() {
        let mut promising = 0;
        for scan in &mut scans {
            scan.narrow(stretch, blocks, needed);
            promising |= scan.promising;
        }
        for block in highest_first(promising) {
            let first_row = (stretch * BLOCK + block) * BLOCK;
            let mut scores = [FILTERED; BLOCK];
            let mut scored = 0;
            for scan in scans.iter().filter(|scan| scan.promising >> block & 1 == 1) {
                let products = &scan.products[block];
                let rows = scan.enough(products, needed) & first_bits(segment.rows() - first_row);
                for place in highest_first(rows) {
                    let mut factor = scan.best_caption;
                    if !scan.shared.is_empty() {
                        let of_row = segment.header.captions.of_row;
                        let caption = segment.file.item(of_row, first_row + place)?;
                        factor = scan.plan.caption_factor(scan.shared[usize::from(caption)]);
                    }
                    if factor != FILTERED {
                        scores[place] = scores[place].max(products[place] * factor);
                    }
                }
                scored |= rows;
            }
            for place in highest_first(scored) {
                if scores[place] >= needed {
                    needed = gate
                        .offer(top, first_row + place, scores[place])?
                        .unwrap_or(needed);
                }
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn first_bits(count: usize) -> u64 {
    if count >= BLOCK {
        u64::MAX
    } else {
        (1 << count) - 1
    }
}

#[inline(always)]
fn highest_first(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = bits.checked_ilog2()?;
        bits ^= 1 << place;
        Some(place as usize)
    })
}
