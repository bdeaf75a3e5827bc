//! The one tokeniser: a word is a run of letters and digits, in lower case.

use unicode_normalization::UnicodeNormalization;

pub fn tokenize(text: &str) -> Vec<String> {
    text.nfkc()
        .collect::<String>()
        .to_lowercase()
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}
