//! How much of each term the ground has seen. An embedding misses what fills little of a frame.

use super::POSSIBLE;

/// For each term, about how many seen images show it.
pub struct Subjects(Vec<f32>);

impl Subjects {
    pub fn new(terms: usize) -> Self {
        Self(vec![0.0; terms])
    }

    /// Squared, so that many doubtful sightings do not pass for a sure one.
    pub fn add(&mut self, probabilities: &[f32]) {
        for (seen, &chance) in self.0.iter_mut().zip(probabilities) {
            if chance >= POSSIBLE {
                *seen += chance * chance;
            }
        }
    }

    /// From 0 to 1, and it never rises. The first sure view of a term gives 1, and the nth 1/n.
    /// What the model has no word for may be new, whatever else without a word was seen.
    pub fn newness(&self, probabilities: &[f32]) -> f32 {
        let terms = self.0.iter().zip(probabilities);
        let newest = terms.map(|(seen, chance)| chance / (1.0 + seen));
        let surest = probabilities.iter().copied().fold(0.0, f32::max);
        newest.fold(1.0 - surest, f32::max)
    }
}
