//! What the index is told of one image.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::column::Probability;

/// What many images have in common, and a search counts or filters by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub mission: String,
    pub camera: String,
    pub model_version: String,
}

/// Embeddings can be compared only within one space.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Space {
    pub name: String,
    pub size: usize,
}

/// The small facts that a scan asks of a row, side by side so that one read gets them all.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Facts {
    sol: i32,
    /// A place in the segment's list of sources.
    pub(super) source: u16,
    flags: u16,
}

impl Facts {
    const HAS_SOL: u16 = 1;
    const THUMBNAIL: u16 = 2;
    const UNFAMILIAR: u16 = 4;
    const ACCEPTED: u16 = 8;

    pub fn new(sol: Option<i32>, thumbnail: bool, unfamiliar: bool, accepted: bool) -> Self {
        let flags = (u16::from(sol.is_some()) * Self::HAS_SOL)
            | (u16::from(thumbnail) * Self::THUMBNAIL)
            | (u16::from(unfamiliar) * Self::UNFAMILIAR)
            | (u16::from(accepted) * Self::ACCEPTED);
        Self {
            sol: sol.unwrap_or(0),
            source: 0,
            flags,
        }
    }

    pub fn sol(self) -> Option<i32> {
        (self.flags & Self::HAS_SOL != 0).then_some(self.sol)
    }

    pub fn source(self) -> usize {
        self.source.into()
    }

    pub fn is_thumbnail(self) -> bool {
        self.flags & Self::THUMBNAIL != 0
    }

    pub fn is_unfamiliar(self) -> bool {
        self.flags & Self::UNFAMILIAR != 0
    }

    /// Whether people settled the caption.
    pub fn is_accepted(self) -> bool {
        self.flags & Self::ACCEPTED != 0
    }
}

#[derive(Clone, Debug, Default)]
pub struct Record<'a> {
    pub number: u64,
    pub source: Arc<Source>,
    pub facts: Facts,
    /// From `frame_hash`.
    pub frame: u64,
    pub caption: Cow<'a, str>,
    pub terms: Arc<[String]>,
    /// One for each of `terms`.
    pub probabilities: Vec<Probability>,
    /// These replace the probabilities, and may name other terms.
    pub corrections: Vec<(String, Probability)>,
    pub embedding: Cow<'a, [i16]>,
    /// Handed back with a result, and never read.
    pub payload: Cow<'a, [u8]>,
}

pub const NO_FRAME: u64 = 0;

/// Equal for a thumbnail product and its full frame.
pub fn frame_hash(frame_id: &str) -> u64 {
    if frame_id.is_empty() {
        NO_FRAME
    } else {
        xxhash_rust::xxh3::xxh3_64(frame_id.as_bytes())
    }
}
