//! An embedding as 1,024 bits. The share of bits in which two differ is their angle over pi.

use multiversion::multiversion;
use xxhash_rust::xxh3::xxh3_64;

pub const BITS: usize = 1024;
pub const BYTES: usize = BITS / 8;

pub type Signature = [u8; BYTES];
/// A fingerprint of the pixels that survives a shift. It is all 0 where it is not known.
pub type Speckle = [u8; 64];

/// Stands for an image with no embedding, which is like no other and is never novel.
pub const UNKNOWN: Signature = [0; BYTES];

#[inline(always)]
pub fn distance<const N: usize>(a: &[u8; N], b: &[u8; N]) -> u32 {
    let words = a.as_chunks().0.iter().zip(b.as_chunks().0);
    words
        .map(|(a, b)| (u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b)).count_ones())
        .sum()
}

/// The distance that two embeddings with this cosine have on average.
pub fn distance_at(cosine: f32) -> f32 {
    cosine.acos() / std::f32::consts::PI * BITS as f32
}

/// Signs embeddings that lie end to end. Rovers store signatures, so this may never change.
pub fn sign(embeddings: &[f32], width: usize) -> Vec<Signature> {
    let flip = |at: usize| {
        if xxh3_64(&(at as u64).to_le_bytes()) & 1 == 0 {
            1.0
        } else {
            -1.0
        }
    };
    let flips: Vec<f32> = (0..width.max(BITS)).map(flip).collect();
    embeddings
        .chunks_exact(width)
        .map(|embedding| sign_one(embedding, &flips))
        .collect()
}

/// Random flips and a Hadamard transform do the work of 1,024 random planes in a hundredth of
/// the time.
#[multiversion(targets("x86_64+avx2"))]
fn sign_one(embedding: &[f32], flips: &[f32]) -> Signature {
    let mut mixed = [0.0; BITS];
    if embedding.len() < BITS {
        for ((sum, value), flip) in mixed.iter_mut().zip(embedding.iter().cycle()).zip(flips) {
            *sum = value * flip;
        }
    } else {
        for (values, flips) in embedding.chunks(BITS).zip(flips.chunks(BITS)) {
            for ((sum, value), flip) in mixed.iter_mut().zip(values).zip(flips) {
                *sum += value * flip;
            }
        }
    }
    // Every round has the same shape, with long runs that the compiler can vectorise.
    let mut spare = [0.0; BITS];
    for _ in 0..BITS.ilog2() / 2 {
        butterflies(&mixed, &mut spare);
        butterflies(&spare, &mut mixed);
    }
    let mut signature = UNKNOWN;
    for (bit, values) in mixed.chunks_exact(BYTES).enumerate() {
        for (byte, value) in signature.iter_mut().zip(values) {
            *byte |= u8::from(*value > 0.0) << bit;
        }
    }
    signature
}

#[inline(always)]
fn butterflies(from: &[f32; BITS], to: &mut [f32; BITS]) {
    let (low, high) = from.split_at(BITS / 2);
    for ((pair, a), b) in to.as_chunks_mut().0.iter_mut().zip(low).zip(high) {
        *pair = [a + b, a - b];
    }
}
