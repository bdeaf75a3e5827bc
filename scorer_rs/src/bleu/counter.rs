//! Counts the n-grams that a caption shares with the tasks, in one pass over its text.

use foldhash::HashMap;

use super::{ORDERS, Overlap};
use crate::tokens::{Tokenizer, tokenize};

/// An n-gram of the tasks, by its place in `Tasks::limits`.
type Gram = u32;
const NO_GRAM: Gram = 0;

pub struct Tasks {
    words: Vec<Vec<String>>,
    unigrams: HashMap<Box<[u8]>, Gram>,
    /// An n-gram and the word after it, to the longer n-gram.
    longer: HashMap<(Gram, Gram), Gram>,
    /// The most times that any one task has each n-gram.
    limits: Vec<u32>,
    longest: u32,
}

impl Tasks {
    pub fn new(texts: &[impl AsRef<str>]) -> Self {
        let words: Vec<_> = texts.iter().map(|text| tokenize(text.as_ref())).collect();
        let mut tasks = Self {
            words: Vec::new(),
            unigrams: HashMap::default(),
            longer: HashMap::default(),
            limits: vec![0],
            longest: words.iter().map(Vec::len).max().unwrap_or(0) as u32,
        };
        words.iter().for_each(|task| tasks.learn(task));
        Self { words, ..tasks }
    }

    pub fn words(&self) -> &[Vec<String>] {
        &self.words
    }

    pub fn longest(&self) -> u32 {
        self.longest
    }

    fn learn(&mut self, task: &[String]) {
        let mut new_gram = || {
            self.limits.push(0);
            self.limits.len() as Gram - 1
        };
        let unigrams = task.iter().map(|word| word.as_bytes().into());
        let unigrams: Vec<Gram> = unigrams
            .map(|word| *self.unigrams.entry(word).or_insert_with(&mut new_gram))
            .collect();
        let mut counts: HashMap<Gram, u32> = HashMap::default();
        for (start, &first) in unigrams.iter().enumerate() {
            let mut gram = first;
            *counts.entry(gram).or_default() += 1;
            for &next in unigrams[start + 1..].iter().take(ORDERS - 1) {
                gram = *self
                    .longer
                    .entry((gram, next))
                    .or_insert_with(&mut new_gram);
                *counts.entry(gram).or_default() += 1;
            }
        }
        for (gram, count) in counts {
            self.limits[gram as usize] = self.limits[gram as usize].max(count);
        }
    }
}

pub struct Counter<'a> {
    tasks: &'a Tasks,
    tokenizer: Tokenizer,
    /// For each n-gram, the last caption that had it and how often: nothing needs clearing.
    seen: Vec<(u64, u32)>,
    caption: u64,
}

impl<'a> Counter<'a> {
    pub fn new(tasks: &'a Tasks) -> Self {
        Self {
            tasks,
            tokenizer: Tokenizer::default(),
            seen: vec![(0, 0); tasks.limits.len()],
            caption: 0,
        }
    }

    #[inline(always)]
    pub fn overlap(&mut self, caption: &str) -> Overlap {
        self.caption += 1;
        let tasks = self.tasks;
        let mut overlap = Overlap::default();
        // The n-grams of each order that end at the word before.
        let mut ending = [NO_GRAM; ORDERS];
        self.tokenizer.for_each_word(caption, |word| {
            overlap.words += 1;
            let before = std::mem::take(&mut ending);
            let Some(&unigram) = tasks.unigrams.get(word) else {
                return;
            };
            let mut gram = unigram;
            for order in 0..ORDERS {
                ending[order] = gram;
                let (last, times) = &mut self.seen[gram as usize];
                *times = if *last == self.caption { *times + 1 } else { 1 };
                *last = self.caption;
                overlap.matches[order] += u32::from(*times <= tasks.limits[gram as usize]);
                if before[order] == NO_GRAM {
                    break;
                }
                match tasks.longer.get(&(before[order], unigram)) {
                    Some(&longer) => gram = longer,
                    None => break,
                }
            }
        });
        overlap
    }
}
