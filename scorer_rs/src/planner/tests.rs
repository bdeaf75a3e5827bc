use proptest::collection::vec;
use proptest::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::signature::{BITS, distance, distance_at, sign};
use super::*;

const OPEN: Task = Task {
    weight: 1.0,
    room: u32::MAX,
    recent_matches: 0.0,
};

/// Signatures of different subjects differ in about half of their bits.
fn subject(seed: u64) -> Signature {
    std::array::from_fn(|at| xxh3_64_with_seed(&[at as u8], seed) as u8)
}

/// Another view of a subject, with about `flips` bits changed.
fn view(seed: u64, number: u64, flips: u64) -> Signature {
    let mut signature = subject(seed);
    for flip in 0..flips {
        let bit = xxh3_64_with_seed(&flip.to_le_bytes(), seed * 1000 + number) as usize % BITS;
        signature[bit / 8] ^= 1 << (bit % 8);
    }
    signature
}

#[derive(Clone, Debug)]
struct Case {
    bits: Vec<u64>,
    must_send: Vec<bool>,
    flawed: Vec<bool>,
    scores: Vec<f32>,
    signatures: Vec<Signature>,
    /// Images past the ends of these two have none.
    speckles: Vec<Speckle>,
    probabilities: Vec<[f32; 3]>,
    tasks: Vec<Task>,
    budget: u64,
    novelty_bits: u64,
}

impl Case {
    /// Sound images of different subjects and of 100 bits each, with room for all.
    fn of<const TASKS: usize>(scores: &[[f32; TASKS]]) -> Self {
        let images = scores.len();
        Self {
            bits: vec![100; images],
            must_send: vec![false; images],
            flawed: vec![false; images],
            scores: scores.concat(),
            signatures: (0..images as u64).map(subject).collect(),
            speckles: Vec::new(),
            probabilities: Vec::new(),
            tasks: vec![OPEN; TASKS],
            budget: u64::MAX,
            novelty_bits: 0,
        }
    }

    fn plan(&self) -> Plan {
        let mut probabilities = self.probabilities.clone();
        probabilities.resize(self.signatures.len(), [0.0; 3]);
        let mut speckles = self.speckles.clone();
        speckles.resize(self.signatures.len(), [0; 64]);
        let problem = Problem {
            bits: &self.bits,
            must_send: &self.must_send,
            flawed: &self.flawed,
            scores: &self.scores,
            signatures: &self.signatures,
            speckles: &speckles,
            probabilities: probabilities.as_flattened(),
            terms: 3,
            tasks: &self.tasks,
            budget: self.budget,
            novelty_bits: self.novelty_bits,
            repeat_cosine: 0.95,
        };
        plan(&problem, usize::MAX)
    }

    fn order(&self) -> Vec<usize> {
        self.plan()
            .order
            .iter()
            .map(|verdict| verdict.image)
            .collect()
    }
}

fn any_case() -> impl Strategy<Value = Case> {
    let rarely = || proptest::bool::weighted(0.1);
    let image = (
        0..500u64,
        rarely(),
        rarely(),
        vec(0.0..=1f32, 3),
        0..12u64,
        0..200u64,
    );
    let task = (0.1..10f32, 0..8u32, 0.0..20f32).prop_map(|(weight, room, recent_matches)| Task {
        weight,
        room,
        recent_matches,
    });
    (
        vec(image, 0..40),
        vec(task, 3),
        vec(0..12u64, 0..4),
        0..6000u64,
        0..2000u64,
    )
        .prop_map(|(images, tasks, sent, budget, novelty_bits)| {
            let views = images
                .iter()
                .zip(0..)
                .map(|(image, at)| view(image.4, at, image.5));
            Case {
                bits: images.iter().map(|image| image.0).collect(),
                must_send: images.iter().map(|image| image.1).collect(),
                flawed: images.iter().map(|image| image.2).collect(),
                scores: images
                    .iter()
                    .flat_map(|image| &image.3)
                    .map(|s| s.powi(4))
                    .collect(),
                signatures: views.chain(sent.into_iter().map(subject)).collect(),
                speckles: Vec::new(),
                probabilities: images
                    .iter()
                    .map(|image| *image.3.first_chunk().unwrap())
                    .collect(),
                tasks,
                budget,
                novelty_bits,
            }
        })
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn a_plan_keeps_its_budget_its_novelty_share_and_every_quota(case in any_case()) {
        let order = case.plan().order;
        let bits = |cause: Option<Cause>| -> u64 {
            let counted = order.iter().filter(|v| cause.is_none_or(|cause| v.cause == cause));
            counted.map(|verdict| case.bits[verdict.image]).sum()
        };
        prop_assert!(bits(None) <= case.budget);
        prop_assert!(bits(Some(Cause::Novel)) <= case.novelty_bits);
        for (task, at) in case.tasks.iter().zip(0..) {
            let served = order.iter().filter(|verdict| verdict.served.contains(&at));
            prop_assert!(served.count() <= task.room as usize);
        }
    }

    #[test]
    fn every_image_gets_one_verdict_and_the_same_each_time(case in any_case()) {
        let plan = case.plan();
        let mut images: Vec<_> = plan.order.iter().chain(&plan.waiting).map(|v| v.image).collect();
        images.sort_unstable();
        prop_assert_eq!(images, (0..case.bits.len()).collect::<Vec<_>>());
        prop_assert_eq!(plan, case.plan());
    }

    #[test]
    fn must_send_images_go_first_whenever_they_fit(case in any_case()) {
        let wanted: Vec<_> = (0..case.bits.len()).filter(|&image| case.must_send[image]).collect();
        let budget = case.budget + wanted.iter().map(|&image| case.bits[image]).sum::<u64>();
        let order = Case { budget, ..case }.order();
        prop_assert!(order.starts_with(&wanted));
    }

    #[test]
    fn only_flawed_images_wait_while_there_is_room_and_they_are_never_novel(case in any_case()) {
        let plan = case.plan();
        let left = case.budget - plan.order.iter().map(|v| case.bits[v.image]).sum::<u64>();
        prop_assert!(plan.waiting.iter().all(|v| case.flawed[v.image] || case.bits[v.image] > left));
        let mut flawed = plan.order.iter().filter(|verdict| case.flawed[verdict.image]);
        prop_assert!(flawed.all(|v| matches!(v.cause, Cause::MustSend | Cause::Match)));
    }

    #[test]
    fn one_task_gets_its_matches_by_score_per_bit(images in vec((1..=16u8, 100..400u64), 1..40)) {
        let scores: Vec<_> = images.iter().map(|image| [f32::from(image.0) / 16.0]).collect();
        let bits = images.iter().map(|image| image.1).collect();
        let order = Case { bits, ..Case::of(&scores) }.order();
        for pair in order.windows(2) {
            let (a, b) = (images[pair[0]], images[pair[1]]);
            prop_assert!(u64::from(a.0) * b.1 >= u64::from(b.0) * a.1);
        }
    }

    #[test]
    fn a_common_subject_cannot_starve_a_rare_one(common in 50..300usize, rare in 0.5..1f32) {
        let scores = [vec![[1.0, 0.0]; common], vec![[0.0, rare]; 3]].concat();
        let order = Case { budget: 2000, ..Case::of(&scores) }.order();
        prop_assert_eq!(order.iter().filter(|&&image| image >= common).count(), 3);
    }

    #[test]
    fn tiny_worthless_frames_follow_real_matches(real in 0.3..1f32, share in 0.0..0.24f32, tiny in 0..20u64) {
        let scores = [vec![[share * real]; 30], vec![[real]; 5]].concat();
        let bits = [vec![tiny; 30], vec![5000; 5]].concat();
        let order = Case { bits, ..Case::of(&scores) }.order();
        prop_assert_eq!(&order[..5], [30, 31, 32, 33, 34]);
    }

    #[test]
    fn signatures_differ_by_the_angle(angle in 0.1..3f32, width in prop_oneof![Just(64u64), Just(1536)]) {
        let drawn = || (0..width).map(move |at| f32::from(subject(at)[0] & 1) - 0.5);
        // Turning each pair of values by the angle turns the whole vector by it.
        let plain: Vec<f32> = drawn().collect();
        let (sin, cos) = angle.sin_cos();
        let turned = plain.chunks(2).flat_map(|p| [p[0] * cos - p[1] * sin, p[0] * sin + p[1] * cos]);
        let both: Vec<f32> = drawn().chain(turned).collect();
        let signatures = sign(&both, width as usize);
        let apart = distance(&signatures[0], &signatures[1]) as f32;
        prop_assert!((apart - distance_at(cos)).abs() < 60.0);
    }
}

#[test]
fn each_view_of_one_rock_is_worth_less_than_the_last() {
    let signatures = (0..10).map(|number| view(0, number, 55)).collect();
    let order = Case {
        signatures,
        ..Case::of(&[[0.9]; 10])
    }
    .plan()
    .order;
    assert_eq!(order[0].freshness, 1.0);
    assert!(
        order
            .windows(2)
            .all(|pair| pair[1].freshness < pair[0].freshness)
    );
}

#[test]
fn a_view_that_an_earlier_pass_sent_yields_to_a_weaker_new_match() {
    let mut case = Case {
        budget: 100,
        ..Case::of(&[[0.99], [0.3]])
    };
    case.signatures.push(view(0, 1, 30));
    let plan = case.plan();
    assert_eq!(plan.order[0].image, 1);
    assert_eq!(
        (plan.waiting[0].cause, plan.waiting[0].most_alike),
        (Cause::Repeat, Some(2))
    );
}

#[test]
fn of_two_images_of_a_like_rock_only_the_one_with_the_same_speckle_is_a_repeat() {
    let speckle = |signature: Signature| *signature.first_chunk().unwrap();
    let mut case = Case {
        budget: 200,
        ..Case::of(&[[0.99], [0.9], [0.5]])
    };
    case.signatures = (0..3).map(|number| view(0, number, 120)).collect();
    case.speckles = [subject(1), view(1, 1, 150), subject(2)]
        .map(speckle)
        .into();
    assert_eq!(case.order(), [0, 2]);
}

#[test]
fn twice_the_weight_gets_more_of_a_pass() {
    let mut case = Case {
        budget: 4000,
        ..Case::of(&[[[0.9, 0.0]; 50], [[0.0, 0.9]; 50]].concat())
    };
    case.tasks[1].weight = 2.0;
    let heavier = case.order().iter().filter(|&&image| image >= 50).count();
    assert!((26..=32).contains(&heavier), "{heavier} of 40");
}

#[test]
fn the_novelty_share_goes_to_the_one_new_subject() {
    let mut case = Case::of(&[vec![[0.9]; 20], vec![[0.0]; 21]].concat());
    (0..40).for_each(|image| case.signatures[image] = view(99, image as u64, 150));
    case.signatures.push(subject(99));
    let order = Case {
        budget: 1000,
        novelty_bits: 100,
        ..case
    }
    .plan()
    .order;
    let novel: Vec<_> = order
        .iter()
        .filter(|v| v.cause == Cause::Novel)
        .map(|v| v.image)
        .collect();
    assert_eq!((novel, order.len()), (vec![40], 10));
}

#[test]
fn the_novelty_share_goes_to_what_has_no_word_and_then_to_the_terms_seen_least() {
    let mut case = Case {
        budget: 300,
        novelty_bits: 300,
        ..Case::of(&[[0.0]; 10])
    };
    case.signatures.extend((90..100).map(subject));
    case.probabilities = vec![[1.0, 0.0, 0.0]; 20];
    // One sent image was taken for the second term, and none for the third.
    case.probabilities[19] = [1.0, 0.6, 0.0];
    case.probabilities[7] = [1.0, 0.9, 0.0];
    case.probabilities[8] = [1.0, 0.0, 0.4];
    case.probabilities[9] = [0.0; 3];
    assert_eq!(case.order(), [9, 7, 8]);
}

#[test]
fn repeats_are_found_among_more_images_than_are_all_compared() {
    let signatures = (0..5000).map(|image| view(image / 5, image, 25)).collect();
    let order = Case {
        signatures,
        budget: 90_000,
        ..Case::of(&vec![[0.9]; 5000])
    }
    .order();
    let subjects: std::collections::HashSet<_> = order.iter().map(|image| image / 5).collect();
    assert!(subjects.len() >= 880, "{} of 900", subjects.len());
}
