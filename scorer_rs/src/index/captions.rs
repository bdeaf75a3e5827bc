//! A segment's distinct captions, and for each n-gram the captions that have it.
//!
//! A model says the same things often, so each distinct caption is scored once for all its rows.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Result;
use super::checked::{Mapped, Span, Writer};
use super::tables::{Hashes, Lists};
use crate::bleu::ORDERS;
use crate::tokens::tokenize;

/// One use of an n-gram in a text. Its second use has another hash than its first, so that the
/// clipped count of BLEU is the number of hashes that a caption and the tasks share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Gram {
    /// 0 for a single word.
    pub order: usize,
    hash: u64,
}

pub fn grams(texts: &[Vec<String>]) -> Vec<Gram> {
    let mut all = HashSet::default();
    for words in texts {
        let mut uses: HashMap<u64, u64> = HashMap::default();
        for start in 0..words.len() {
            let mut run = 0;
            for (order, word) in words[start..].iter().take(ORDERS).enumerate() {
                run = xxh3_64_with_seed(word.as_bytes(), run);
                let used = uses.entry(run).or_default();
                all.insert(Gram {
                    order,
                    hash: xxh3_64_with_seed(&run.to_le_bytes(), *used),
                });
                *used += 1;
            }
        }
    }
    all.into_iter().collect()
}

#[derive(Serialize, Deserialize)]
pub struct Captions {
    pub of_row: Span<u16>,
    /// Each caption's length in words.
    pub lengths: Span<u32>,
    pub rows: Lists<u16>,
    texts: Lists<u8>,
    grams: Hashes,
    postings: Lists<u16>,
}

impl Captions {
    pub fn write<'a>(writer: &mut Writer, captions: impl Iterator<Item = &'a str>) -> Self {
        let mut places: HashMap<&str, usize> = HashMap::default();
        let mut distinct: Vec<(&str, Vec<u16>)> = Vec::new();
        let mut of_row = Vec::new();
        for (row, caption) in captions.enumerate() {
            let place = *places.entry(caption).or_insert_with(|| {
                distinct.push((caption, Vec::new()));
                distinct.len() - 1
            });
            distinct[place].1.push(row as u16);
            of_row.push(place as u16);
        }

        let mut lengths = Vec::new();
        let mut postings: HashMap<u64, Vec<u16>> = HashMap::default();
        for (place, (text, _)) in distinct.iter().enumerate() {
            let words = tokenize(text);
            lengths.push(words.len() as u32);
            for gram in grams(&[words]) {
                postings.entry(gram.hash).or_default().push(place as u16);
            }
        }
        let mut hashes: Vec<u64> = postings.keys().copied().collect();
        hashes.sort_unstable();

        Self {
            of_row: writer.array(&of_row),
            lengths: writer.array(&lengths),
            rows: Lists::write(writer, distinct.iter().map(|(_, rows)| &rows[..])),
            texts: Lists::write(writer, distinct.iter().map(|(text, _)| text.as_bytes())),
            grams: Hashes::write(writer, &hashes),
            postings: Lists::write(writer, hashes.iter().map(|hash| &postings[hash][..])),
        }
    }

    pub fn text<'a>(&self, file: &'a Mapped, caption: usize) -> Result<&'a str> {
        let bytes = self.texts.get(file, caption)?;
        Ok(str::from_utf8(bytes).expect("checked bytes are those of a string"))
    }

    /// The captions that have the n-gram.
    fn having<'a>(&self, file: &'a Mapped, gram: Gram) -> Result<&'a [u16]> {
        match self.grams.find(file, gram.hash)?.first() {
            Some(&place) => self.postings.get(file, place),
            None => Ok(&[]),
        }
    }

    /// A value for each caption, to which `count` is applied for each n-gram that the caption has.
    #[inline]
    pub fn tally<T: Clone + Default>(
        &self,
        file: &Mapped,
        grams: &[Gram],
        count: impl Fn(&mut T, usize),
    ) -> Result<Vec<T>> {
        let mut tallies = vec![T::default(); self.texts.count()];
        for &gram in grams {
            for &caption in self.having(file, gram)? {
                count(&mut tallies[usize::from(caption)], gram.order);
            }
        }
        Ok(tallies)
    }
}
