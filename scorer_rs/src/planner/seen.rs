//! What the ground has or will have, and how much of each other image that already shows.

use multiversion::multiversion;

use super::forest::{Forest, TREES};
use super::signature::{BITS, Signature, UNKNOWN, distance, distance_at};

/// So many seen images are compared with every image. Later ones meet only their leaves.
const COMPARED_WITH_ALL: usize = 256;
/// How sharply a seen image stops counting as it grows less alike.
const FALLOFF: i32 = 10;
/// An exact copy counts as this many views.
const MOST_VIEWS: f32 = 100.0;
const FEWEST_VIEWS: f32 = 0.02;

/// One image's comparison with the seen images. It is brought up to date only when asked for.
#[derive(Clone, Copy)]
pub struct Likeness {
    /// How many views of the same thing were seen. A distant likeness counts as part of one.
    views: f32,
    pub distance: u32,
    pub nearest: Option<u32>,
    compared: [u32; TREES + 1],
}

impl Likeness {
    /// The share of its worth that the image keeps: 1/n for the nth view.
    pub fn freshness(&self) -> f32 {
        1.0 / (1.0 + self.views)
    }
}

#[derive(Clone, Default)]
struct Group {
    images: Vec<u32>,
    // Copies, so that a scan reads memory in order.
    signatures: Vec<Signature>,
}

pub struct Seen<'a> {
    signatures: &'a [Signature],
    views_by_distance: Vec<f32>,
    likenesses: Vec<Likeness>,
    first: Group,
    forest: Option<Forest>,
    leaves: Vec<Group>,
}

impl<'a> Seen<'a> {
    /// An image at `repeat_cosine` from a seen one counts as its second view.
    pub fn new(signatures: &'a [Signature], repeat_cosine: f32) -> Self {
        let one_view = distance_at(repeat_cosine);
        let views = (0..=BITS).map(|apart| (one_view / apart as f32).powi(FALLOFF).min(MOST_VIEWS));
        let unlike = Likeness {
            views: 0.0,
            distance: BITS as u32,
            nearest: None,
            compared: [0; TREES + 1],
        };
        Self {
            signatures,
            views_by_distance: views.take_while(|&views| views >= FEWEST_VIEWS).collect(),
            likenesses: vec![unlike; signatures.len()],
            first: Group::default(),
            forest: None,
            leaves: Vec::new(),
        }
    }

    pub fn knows(&self, image: usize) -> bool {
        self.signatures[image] != UNKNOWN
    }

    pub fn add(&mut self, image: usize) {
        if !self.knows(image) {
            return;
        }
        let join = |group: &mut Group| {
            group.images.push(image as u32);
            group.signatures.push(self.signatures[image]);
        };
        if self.first.images.len() < COMPARED_WITH_ALL {
            return join(&mut self.first);
        }
        let forest = self
            .forest
            .get_or_insert_with(|| Forest::grow(self.signatures));
        self.leaves
            .resize_with(forest.leaves as usize, Group::default);
        for leaf in forest.leaves_of[image] {
            join(&mut self.leaves[leaf as usize]);
        }
    }

    /// As of the image's last comparison. It can only have fallen since.
    pub fn last_freshness(&self, image: usize) -> f32 {
        self.likenesses[image].freshness()
    }

    pub fn likeness(&mut self, image: usize) -> Likeness {
        self.likeness_unless_nearer(image, 0)
    }

    /// Stops early, with a partial answer, once a seen image is nearer than `enough`.
    pub fn likeness_unless_nearer(&mut self, image: usize, enough: u32) -> Likeness {
        let mut likeness = self.likenesses[image];
        if self.knows(image) {
            compare(self, image, enough, &mut likeness);
            self.likenesses[image] = likeness;
        }
        likeness
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
fn compare(seen: &Seen, image: usize, enough: u32, likeness: &mut Likeness) {
    let signature = &seen.signatures[image];
    let leaves_of = seen
        .forest
        .as_ref()
        .map_or(&[][..], |forest| &forest.leaves_of);
    let leaves = leaves_of.get(image).map_or(&[][..], |leaves| leaves);
    let groups = leaves.iter().map(|&leaf| &seen.leaves[leaf as usize]);
    for (at, group) in std::iter::once(&seen.first).chain(groups).enumerate() {
        if at > 0 && likeness.distance < enough {
            return;
        }
        let start = likeness.compared[at] as usize;
        for (&other, theirs) in group.images[start..].iter().zip(&group.signatures[start..]) {
            let apart = distance(signature, theirs);
            if apart < likeness.distance {
                (likeness.distance, likeness.nearest) = (apart, Some(other));
            }
            if let Some(views) = seen.views_by_distance.get(apart as usize) {
                // A pair that shares several leaves counts in the first of them.
                let mut earlier_trees = 0..at.saturating_sub(1);
                if !earlier_trees.any(|tree| leaves[tree] == leaves_of[other as usize][tree]) {
                    likeness.views += views;
                }
            }
        }
        likeness.compared[at] = group.images.len() as u32;
    }
}
