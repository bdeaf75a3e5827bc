//! Random histories of changes, played on the index and on a plain list.

use std::collections::BTreeMap;
use std::sync::Arc;

use half::f16;
use proptest::prelude::*;
use proptest::{collection::vec, option, sample::select};
use scorer_rs::index::column::Probability;
use scorer_rs::index::embedding::{cosine, length, quantize};
use scorer_rs::index::record::{Facts, Record, Source, Space, frame_hash};
use scorer_rs::index::{Lesson, View};

/// Version 0 lacks "dunes", and version 2 has another encoder. Only people use "comet".
pub const TERMS: [&str; 5] = ["sand", "rock", "veins", "dunes", "comet"];
pub const CAMERAS: [&str; 3] = ["", "Navcam", "MAHLI"];
const KNOWN: [usize; 3] = [3, 4, 4];
const SPACES: [&str; 3] = ["old", "old", "new"];

#[derive(Clone, Debug, Default)]
pub struct Image {
    pub version: usize,
    pub camera: &'static str,
    pub sol: Option<i32>,
    pub frame: Option<u8>,
    pub thumbnail: bool,
    pub unfamiliar: bool,
    pub caption: String,
    pub probabilities: [f32; 4],
    pub correction: Option<(&'static str, bool)>,
    pub embedding: [f32; 3],
}

impl Image {
    pub fn space(&self) -> Space {
        Space {
            name: SPACES[self.version].into(),
            size: 3,
        }
    }

    pub fn record(&self, number: u64) -> Record<'_> {
        let stored = |value: f32| Probability::new(f16::from_f32(value));
        let known = KNOWN[self.version];
        let correction = |(term, holds): (&str, bool)| (term.to_owned(), stored(holds.into()));
        Record {
            number,
            source: Arc::new(Source {
                camera: self.camera.into(),
                ..Source::default()
            }),
            facts: Facts::new(
                self.sol,
                self.thumbnail,
                self.unfamiliar,
                self.correction.is_some(),
            ),
            frame: self.frame.map_or(0, |frame| frame_hash(&frame.to_string())),
            caption: self.caption.as_str().into(),
            terms: TERMS[..known].iter().map(|&term| term.into()).collect(),
            probabilities: self.probabilities[..known]
                .iter()
                .copied()
                .map(stored)
                .collect(),
            corrections: self.correction.map(correction).into_iter().collect(),
            embedding: quantize(&self.embedding).into(),
            payload: number.to_le_bytes().to_vec().into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Taught {
    weights: [f32; 3],
    pub examples: BTreeMap<u64, bool>,
}

#[derive(Clone, Debug)]
pub enum Change {
    Put(Vec<(u64, Image)>),
    Remove(Vec<u64>),
    Teach(&'static str, Option<Taught>),
    Compact,
}

#[derive(Default)]
pub struct Archive {
    pub images: BTreeMap<u64, Image>,
    pub taught: BTreeMap<&'static str, Taught>,
    pub view: View,
}

impl Archive {
    pub fn after(changes: &[Change], segment_rows: usize) -> Self {
        let mut archive = Self::default();
        archive.view.segment_rows = segment_rows;
        changes.iter().for_each(|change| archive.apply(change));
        archive
    }

    pub fn apply(&mut self, change: &Change) {
        self.view.position.sequence += 1;
        match change {
            Change::Put(images) => {
                for run in images.chunk_by(|one, next| one.1.space() == next.1.space()) {
                    let records = run.iter().map(|(number, image)| image.record(*number));
                    self.view.put(&run[0].1.space(), records.collect()).unwrap();
                }
                self.images.extend(images.iter().cloned());
            }
            Change::Remove(numbers) => {
                self.view.remove(numbers).unwrap();
                self.images.retain(|number, _| !numbers.contains(number));
            }
            Change::Teach(term, taught) => {
                let lesson = |t: Taught| Lesson::new("old".into(), &t.weights, 0.5, t.examples);
                self.view.teach(term, taught.clone().map(lesson)).unwrap();
                self.taught.remove(term);
                self.taught
                    .extend(taught.clone().map(|taught| (*term, taught)));
            }
            Change::Compact => self.view.compact().unwrap(),
        }
    }

    pub fn probability(&self, number: u64, term: &str) -> Option<f32> {
        let (image, taught) = (&self.images[&number], self.taught.get(term));
        let rounded = |value: f32| f16::from_f32(value).to_f32();
        let corrected = image.correction.filter(|(corrected, _)| *corrected == term);
        let place = TERMS[..KNOWN[image.version]]
            .iter()
            .position(|known| *known == term);
        let own = corrected.map(|(_, holds)| holds.into());
        let own = own.or(place.map(|place| rounded(image.probabilities[place])));
        let settled = own.filter(|p| image.correction.is_some() && [0.0, 1.0].contains(p));
        let learned = taught
            .filter(|_| image.space().name == "old")
            .map(|taught| {
                let along = cosine(&quantize(&taught.weights), &quantize(&image.embedding));
                rounded(1.0 / (1.0 + (-(length(&taught.weights) * along + 0.5)).exp()))
            });
        let answer = taught.and_then(|taught| taught.examples.get(&number));
        answer
            .map(|&shows| shows.into())
            .or(settled)
            .or(learned)
            .or(own)
    }
}

pub fn words(count: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    vec(select(&["sand", "on", "rock", "veins"][..]), count).prop_map(|words| words.join(" "))
}

pub fn image() -> impl Strategy<Value = Image> {
    // Many ties, and many values at the ends, as a confident model gives.
    let probability = prop_oneof![select(&[0.0, 1e-6, 0.5, 0.999, 1.0][..]), 0.0f32..1.0];
    let place = (
        select(&CAMERAS[..]),
        option::of(0..6),
        option::of(0u8..40),
        any::<bool>(),
    );
    let output = (
        words(0..8),
        proptest::array::uniform4(probability),
        prop::bool::weighted(0.1),
    );
    let correction = option::weighted(0.1, (select(&TERMS[..]), any::<bool>()));
    let version = prop_oneof![20 => 0usize..2, 1 => Just(2)];
    (
        version,
        place,
        output,
        correction,
        [-1.0f32..1.0, -1.0..1.0, 0.1..1.0],
    )
        .prop_map(
            |(version, place, (caption, probabilities, unfamiliar), correction, embedding)| {
                let (camera, sol, frame, thumbnail) = place;
                Image {
                    version,
                    camera,
                    sol,
                    frame,
                    thumbnail,
                    unfamiliar,
                    caption,
                    probabilities,
                    correction,
                    embedding,
                }
            },
        )
}

pub fn history() -> impl Strategy<Value = Vec<Change>> {
    let number = || 1u64..400;
    let examples = proptest::collection::btree_map(number(), any::<bool>(), 0..20);
    let taught = (proptest::array::uniform3(-6.0f32..6.0), examples)
        .prop_map(|(weights, examples)| Taught { weights, examples });
    let change = prop_oneof![
        5 => vec((number(), image()), 1..90).prop_map(Change::Put),
        1 => vec(number(), 0..150).prop_map(Change::Remove),
        1 => (select(&TERMS[3..]), option::of(taught)).prop_map(|(term, t)| Change::Teach(term, t)),
        3 => Just(Change::Compact),
    ];
    vec(change, 1..12)
}
