//! The one tokeniser: a word is a run of letters and digits, in lower case.

use unicode_normalization::UnicodeNormalization;

const LANE: usize = 64;

/// Splits texts into words, and reuses one buffer for them all.
#[derive(Default)]
pub struct Tokenizer {
    buffer: Vec<u8>,
}

impl Tokenizer {
    /// Calls `visit` with the UTF-8 of each word.
    #[inline(always)]
    pub fn for_each_word(&mut self, text: &str, mut visit: impl FnMut(&[u8])) {
        self.fold(text);
        let mut start = 0;
        let mut inside = false;
        for (lane, bytes) in self.buffer.as_chunks::<LANE>().0.iter().enumerate() {
            // A bit for each byte finds the edges of words without a branch for each letter.
            let letters = letter_bits(bytes);
            let mut edges = letters ^ (letters << 1 | u64::from(inside));
            while edges != 0 {
                let edge = lane * LANE + edges.trailing_zeros() as usize;
                edges &= edges - 1;
                if inside {
                    visit(&self.buffer[start..edge]);
                }
                start = edge;
                inside = !inside;
            }
        }
    }

    /// Leaves the text in lower case with zeros between words, padded with zeros to whole lanes.
    #[inline(always)]
    fn fold(&mut self, text: &str) {
        self.buffer.clear();
        if text.is_ascii() {
            self.buffer.extend_from_slice(text.as_bytes());
        } else {
            let lower = text.nfkc().collect::<String>().to_lowercase();
            let spaced = lower.replace(|letter: char| !letter.is_alphanumeric(), " ");
            self.buffer.extend_from_slice(spaced.as_bytes());
        }
        let padded = (self.buffer.len() + 1).next_multiple_of(LANE);
        self.buffer.resize(padded, 0);
        for lane in self.buffer.as_chunks_mut::<LANE>().0 {
            for byte in lane {
                let lower = byte.to_ascii_lowercase();
                let kept = lower.is_ascii_lowercase() | lower.is_ascii_digit() | !lower.is_ascii();
                *byte = if kept { lower } else { 0 };
            }
        }
    }
}

#[inline(always)]
fn letter_bits(bytes: &[u8; LANE]) -> u64 {
    const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    // Multiplying by this gathers the top bit of each of eight bytes into the last byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let mut bits = 0;
    for (place, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
        let eight = u64::from_le_bytes(*eight);
        let tops = (((eight & LOW) + LOW) | eight) & !LOW;
        bits |= (tops.wrapping_mul(GATHER) >> 56) << (8 * place);
    }
    bits
}

pub fn tokenize(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    Tokenizer::default().for_each_word(text, |word| {
        words.push(String::from_utf8_lossy(word).into_owned());
    });
    words
}

/// Whether `text` holds the words of `phrase`, one after another.
pub fn has_phrase(text: &str, phrase: &[String]) -> bool {
    phrase.is_empty()
        || tokenize(text)
            .windows(phrase.len())
            .any(|run| run == phrase)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn case_punctuation_and_the_form_of_accents_do_not_matter() {
        assert_eq!(
            tokenize("Light-toned VEINS, near Me\u{301}ridiani\u{a0}2!"),
            ["light", "toned", "veins", "near", "méridiani", "2"]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn words_are_the_runs_of_letters_and_digits(text in "[ -~]{0,200}|[a-cÉé \\-…岩]{0,200}") {
            let lower = text.to_lowercase();
            let runs = lower.split(|letter: char| !letter.is_alphanumeric());
            let expected: Vec<_> = runs.filter(|word| !word.is_empty()).collect();
            prop_assert_eq!(tokenize(&text), expected);
        }
    }
}
