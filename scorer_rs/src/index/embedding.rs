//! Unit vectors in 16-bit fixed point. Integer sums are the same on every processor, in any order.

use multiversion::multiversion;

const SCALE: f32 = i16::MAX as f32;

pub fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|&x| f64::from(x * x)).sum::<f64>().sqrt() as f32
}

/// The vector's direction. One of no length stays at zero.
pub fn quantize(vector: &[f32]) -> Vec<i16> {
    let scale = SCALE / length(vector);
    vector
        .iter()
        .map(|&x| (x * scale + 0.5f32.copysign(x)) as i16)
        .collect()
}

#[multiversion(targets("x86_64+avx512bw+avx512vnni", "x86_64+avx2"))]
pub fn cosine(one: &[i16], other: &[i16]) -> f32 {
    // The products of two unit vectors sum to about 2^30 at most.
    let products = one
        .iter()
        .zip(other)
        .map(|(&a, &b)| i32::from(a) * i32::from(b));
    products.fold(0, i32::wrapping_add) as f32 / (SCALE * SCALE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn the_cosine_is_that_of_the_floats(
            pairs in prop::collection::vec((0.01f32..1.0, -1.0f32..1.0), 2..2000),
        ) {
            let (one, other): (Vec<f32>, Vec<f32>) = pairs.iter().copied().unzip();
            let dot: f32 = pairs.iter().map(|(a, b)| a * b).sum();
            let expected = dot / length(&one) / length(&other);
            prop_assert!((cosine(&quantize(&one), &quantize(&other)) - expected).abs() < 1e-4);
        }
    }
}
