//! Sorts images into small groups of like ones, several times over, so that near-identical
//! images almost surely share a group.

use multiversion::multiversion;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::signature::{Signature, distance};

pub const TREES: usize = 8;
const LEAF_SIZE: usize = 256;

pub struct Forest {
    /// Each image's leaf in each tree. No two trees share a leaf number.
    pub leaves_of: Vec<[u32; TREES]>,
    pub leaves: u32,
}

impl Forest {
    pub fn grow(signatures: &[Signature]) -> Self {
        let mut forest = Self {
            leaves_of: vec![[0; TREES]; signatures.len()],
            leaves: 0,
        };
        for tree in 0..TREES {
            let mut images: Vec<_> = (0..signatures.len() as u32)
                .map(|image| (0, image))
                .collect();
            forest.split(tree, &mut images, signatures);
        }
        forest
    }

    /// Halves the images by which of two among them each is nearer to.
    fn split(&mut self, tree: usize, images: &mut [(i32, u32)], signatures: &[Signature]) {
        if images.len() <= LEAF_SIZE {
            for (_, image) in images {
                self.leaves_of[*image as usize][tree] = self.leaves;
            }
            self.leaves += 1;
            return;
        }
        let poles = [0, 1].map(|pole| {
            let drawn =
                xxh3_64_with_seed(&self.leaves.to_le_bytes(), 2 * images.len() as u64 + pole);
            &signatures[images[(drawn % images.len() as u64) as usize].1 as usize]
        });
        lean(images, signatures, poles);
        let half = images.len() / 2;
        images.select_nth_unstable(half);
        let (near, far) = images.split_at_mut(half);
        self.split(tree, near, signatures);
        self.split(tree, far, signatures);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
fn lean(images: &mut [(i32, u32)], signatures: &[Signature], poles: [&Signature; 2]) {
    for (leaning, image) in images {
        let signature = &signatures[*image as usize];
        *leaning = distance(signature, poles[0]) as i32 - distance(signature, poles[1]) as i32;
    }
}
