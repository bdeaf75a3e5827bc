//! What the ground has or will have, and how much of each other image that already shows.

use multiversion::multiversion;

use super::Problem;
use super::forest::{Forest, TREES};
use super::signature::{BITS, Signature, Speckle, UNKNOWN, distance, distance_at};

/// So many seen images are compared with every image. Later ones meet only their leaves.
const COMPARED_WITH_ALL: usize = 256;
/// Shifted copies are nearly always nearer than this, so only such pairs' speckles are compared.
const MAY_BE_A_COPY: u32 = 300;
/// Speckles this far apart make one view. Copies lie below 110, and different scenes near 256.
const ONE_VIEW_SPECKLE: f32 = 140.0;
/// How sharply a seen image stops counting as it grows less alike.
const FALLOFF: i32 = 10;
/// An exact copy counts as this many views.
const MOST_VIEWS: f32 = 100.0;
const FEWEST_VIEWS: f32 = 0.04;

/// One image's comparison with the seen images. It is brought up to date only when asked for.
#[derive(Clone, Copy)]
pub struct Likeness {
    /// How many views of the same thing were seen. A distant likeness counts as part of one.
    views: f32,
    /// The seen image that counts for most of them, and for how many.
    pub most_alike: Option<u32>,
    its_views: f32,
    /// To the nearest seen image.
    pub distance: u32,
    compared: [u32; TREES + 1],
}

impl Likeness {
    const NONE: Self = Self {
        views: 0.0,
        most_alike: None,
        its_views: 0.0,
        distance: BITS as u32,
        compared: [0; TREES + 1],
    };

    /// The share of its worth that the image keeps: 1/n for the nth view.
    pub fn freshness(&self) -> f32 {
        1.0 / (1.0 + self.views)
    }
}

/// Holds copies, so that a scan reads memory in order.
#[derive(Clone, Default)]
struct Group {
    images: Vec<u32>,
    signatures: Vec<Signature>,
    speckles: Vec<Speckle>,
}

pub struct Seen<'a> {
    signatures: &'a [Signature],
    speckles: &'a [Speckle],
    known: Vec<bool>,
    views_by_distance: Vec<f32>,
    views_by_speckle: Vec<f32>,
    likenesses: Vec<Likeness>,
    first: Group,
    forest: Option<Forest>,
    leaves: Vec<Group>,
}

impl<'a> Seen<'a> {
    pub fn new(problem: &Problem<'a>) -> Self {
        Self {
            signatures: problem.signatures,
            speckles: problem.speckles,
            known: problem
                .signatures
                .iter()
                .map(|signature| *signature != UNKNOWN)
                .collect(),
            views_by_distance: views_table(distance_at(problem.repeat_cosine)),
            views_by_speckle: views_table(ONE_VIEW_SPECKLE),
            likenesses: vec![Likeness::NONE; problem.bits.len()],
            first: Group::default(),
            forest: None,
            leaves: Vec::new(),
        }
    }

    pub fn knows(&self, image: usize) -> bool {
        self.known[image]
    }

    pub fn add(&mut self, image: usize) {
        if !self.knows(image) {
            return;
        }
        let join = |group: &mut Group| {
            group.images.push(image as u32);
            group.signatures.push(self.signatures[image]);
            group.speckles.push(self.speckles[image]);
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

/// The views that a seen image counts for at each distance.
fn views_table(one_view: f32) -> Vec<f32> {
    let views = (0..=BITS).map(|apart| (one_view / apart as f32).powi(FALLOFF).min(MOST_VIEWS));
    views
        .map(|views| if views < FEWEST_VIEWS { 0.0 } else { views })
        .collect()
}

#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
fn compare(seen: &Seen, image: usize, enough: u32, likeness: &mut Likeness) {
    let (signature, speckle) = (&seen.signatures[image], &seen.speckles[image]);
    let speckled_within = if speckle.iter().any(|&byte| byte != 0) {
        MAY_BE_A_COPY
    } else {
        0
    };
    let leaves_of = seen
        .forest
        .as_ref()
        .map_or(&[][..], |forest| &forest.leaves_of);
    let leaves = leaves_of.get(image).map_or(&[][..], |leaves| leaves);
    let groups = leaves.iter().map(|&leaf| &seen.leaves[leaf as usize]);
    for (turn, group) in std::iter::once(&seen.first).chain(groups).enumerate() {
        if turn > 0 && likeness.distance < enough {
            return;
        }
        let start = likeness.compared[turn] as usize;
        for (theirs, at) in group.signatures[start..].iter().zip(start..) {
            let apart = distance(signature, theirs);
            likeness.distance = likeness.distance.min(apart);
            let mut views = seen.views_by_distance[apart as usize];
            if apart < speckled_within {
                let apart = distance(speckle, &group.speckles[at]);
                views = views.max(seen.views_by_speckle[apart as usize]);
            }
            if views == 0.0 {
                continue;
            }
            // A pair that shares several leaves counts in the first of them.
            let (other, mut earlier_trees) = (group.images[at], 0..turn.saturating_sub(1));
            if !earlier_trees.any(|tree| leaves[tree] == leaves_of[other as usize][tree]) {
                likeness.views += views;
                if views > likeness.its_views {
                    (likeness.most_alike, likeness.its_views) = (Some(other), views);
                }
            }
        }
        likeness.compared[turn] = group.images.len() as u32;
    }
}
