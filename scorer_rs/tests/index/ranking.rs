use std::cmp::Reverse;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use proptest::{collection::vec, option, sample::select};
use scorer_rs::bleu::{Formula, PUBLISHED_WEIGHTS, Tasks};
use scorer_rs::index::embedding::{cosine, quantize};
use scorer_rs::index::{Result, View};
use scorer_rs::ranker::{Clause, Factor, Ranker};
use scorer_rs::search::{Filter, POOR_MATCH, Page, Paging, search, similar, uncertain};

use crate::archive::{Archive, CAMERAS, Change, Image, TERMS, history, image, words};
use crate::seeded;

type ClauseText = (Vec<(&'static str, bool)>, Vec<String>, String, f32);

#[derive(Clone, Debug)]
pub enum Query {
    Terms(Vec<ClauseText>),
    Bleu(Vec<String>, bool),
}

impl Query {
    pub fn ranker(&self) -> Ranker {
        let factor = |&(term, negated): &(&str, bool)| Factor {
            term: term.into(),
            negated,
        };
        let clause = |(factors, phrases, wording, weight): &ClauseText| {
            Clause::new(
                factors.iter().map(factor).collect(),
                phrases,
                wording,
                *weight,
            )
        };
        match self {
            Self::Terms(clauses) => Ranker::Terms(clauses.iter().map(clause).collect()),
            Self::Bleu(tasks, smoothed) => Ranker::Bleu(
                Tasks::new(tasks),
                Formula::new(PUBLISHED_WEIGHTS, *smoothed),
            ),
        }
    }
}

fn query() -> impl Strategy<Value = Query> {
    let factors = vec((select(&TERMS[..]), prop::bool::weighted(0.3)), 0..5);
    let phrases = option::weighted(0.2, words(1..7)).prop_map(Vec::from_iter);
    prop_oneof![
        2 => vec((factors, phrases, words(0..6), select(&[1.0, 0.9][..])), 1..4).prop_map(Query::Terms),
        1 => (vec(words(1..7), 1..3), any::<bool>()).prop_map(|(t, smooth)| Query::Bleu(t, smooth)),
    ]
}

fn filter() -> impl Strategy<Value = Filter> {
    let cameras = option::weighted(0.2, vec(select(&CAMERAS[..]).prop_map(String::from), 0..3));
    let sols = option::weighted(0.2, (0..4, 2..7).prop_map(|(first, last)| first..=last));
    let numbers = option::weighted(0.2, (0u64..300, 100u64..500).prop_map(|(a, b)| a..=b));
    (cameras, sols, numbers).prop_map(|(cameras, sols, numbers)| Filter {
        missions: None,
        cameras,
        sols,
        numbers: numbers.unwrap_or(0..=u64::MAX),
    })
}

fn passes(filter: &Filter, number: u64, image: &Image) -> bool {
    filter.numbers.contains(&number)
        && filter
            .cameras
            .as_ref()
            .is_none_or(|names| names.contains(&image.camera.into()))
        && filter
            .sols
            .as_ref()
            .is_none_or(|sols| image.sol.is_some_and(|s| sols.contains(&s)))
}

/// Every page in turn, as numbers and scores.
pub fn walk<'a>(
    size: usize,
    fold: bool,
    page: impl Fn(Paging) -> Result<Page<'a>>,
) -> Result<Vec<(u64, f32)>> {
    let (mut found, mut after) = (Vec::new(), None);
    loop {
        let page = page(Paging { after, size, fold })?;
        assert!(page.groups.len() <= size);
        for hit in page.groups.iter().flatten() {
            let payload = hit.part.segment.payload(hit.row)?;
            found.push((u64::from_le_bytes(payload.try_into().unwrap()), hit.score()));
        }
        after = page.last;
        if after.is_none() {
            return Ok(found);
        }
    }
}

fn brute_force(archive: &Archive, query: &Query, filter: &Filter, all: bool) -> Vec<(u64, f32)> {
    let ranker = query.ranker();
    let (is_bleu, factors) = match query {
        Query::Terms(clauses) => (false, clauses.iter().flat_map(|c| c.0.clone()).collect()),
        Query::Bleu(..) => (true, Vec::new()),
    };
    let mut scored = Vec::new();
    for (&number, image) in archive
        .images
        .iter()
        .filter(|(n, image)| passes(filter, **n, image))
    {
        let shows = |term| {
            archive
                .taught
                .get(term)
                .and_then(|t| t.examples.get(&number).copied())
        };
        let confirmed = image.correction.is_some()
            || factors
                .iter()
                .any(|(term, negated)| !negated && shows(term) == Some(true));
        let familiar = !image.unfamiliar || confirmed || (factors.is_empty() && !is_bleu);
        let probability = |term: &str| archive.probability(number, term).unwrap_or(0.0);
        if let Some(score) = ranker.score(probability, &image.caption)
            && (familiar || all)
        {
            scored.push(((familiar, score, number), image, confirmed));
        }
    }
    let mut ranked = Vec::new();
    for &(own, image, confirmed) in &scored {
        let mut rank = (own, Reverse(false), own.2);
        for &(full, other, _) in scored.iter().filter(|_| image.thumbnail) {
            let yields = !(is_bleu || confirmed) || (full.0, full.1) == (own.0, own.1);
            if !other.thumbnail && other.frame.is_some() && other.frame == image.frame && yields {
                let below = (full, Reverse(true), own.2);
                rank = if below < rank { below } else { rank };
            }
        }
        ranked.push(rank);
    }
    ranked.sort_by(|one, other| other.partial_cmp(one).unwrap());
    let floor = if is_bleu {
        f32::MIN_POSITIVE
    } else {
        POOR_MATCH
    };
    let shown = ranked
        .iter()
        .map(|&((familiar, score, _), _, n)| (n, score * f32::from(familiar)));
    shown.filter(|&(_, score)| all || score >= floor).collect()
}

fn best_first(mut scored: Vec<(u64, f32)>) -> Vec<(u64, f32)> {
    scored.sort_by(|one, other| (other.1, other.0).partial_cmp(&(one.1, one.0)).unwrap());
    scored
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_search_gives_what_scoring_each_image_gives(
        changes in history(),
        segment_rows in select(&[4, 100, 1000][..]),
        searches in vec((query(), filter(), any::<bool>(), 1usize..40), 6),
    ) {
        let archive = Archive::after(&changes, segment_rows);
        for (query, filter, all, size) in searches {
            let ranker = query.ranker();
            let page = |paging| search(&archive.view, &ranker, &filter, all, paging);
            let mut expected = brute_force(&archive, &query, &filter, all);
            prop_assert_eq!(&walk(size, false, page)?, &expected);

            let mut folded = walk(size, true, page)?;
            folded.sort_by_key(|found| found.0);
            expected.sort_by_key(|found| found.0);
            prop_assert_eq!(folded, expected, "folding loses and doubles nothing");
        }
    }

    #[test]
    fn similar_images_are_the_nearest_of_the_same_space(changes in history(), filter in filter()) {
        let archive = Archive::after(&changes, 100);
        for (&number, wanted) in archive.images.iter().step_by(100) {
            let others = archive.images.iter().filter(|(other, image)| {
                **other != number && image.space() == wanted.space() && passes(&filter, **other, image)
            });
            let nearness = |image: &Image| {
                cosine(&quantize(&wanted.embedding), &quantize(&image.embedding)).min(1.0)
            };
            let expected = best_first(others.map(|(&n, image)| (n, nearness(image))).collect());
            let found = walk(50, false, |paging| similar(&archive.view, number, &filter, paging))?;
            prop_assert_eq!(found, expected);
        }
    }

    #[test]
    fn counts_and_doubts_are_those_of_the_live_images(changes in history()) {
        let archive = Archive::after(&changes, 100);
        let summary = archive.view.summary();
        prop_assert_eq!(summary.images as usize, archive.images.len());
        let navcam = archive.images.values().filter(|image| image.camera == "Navcam").count();
        prop_assert_eq!(summary.cameras.get("Navcam").copied().unwrap_or(0) as usize, navcam);
        for term in TERMS {
            let known = archive.images.keys().filter_map(|&n| Some((n, archive.probability(n, term)?)));
            let known: Vec<_> = known.collect();
            let count = summary.terms.get(term).copied().unwrap_or_default();
            prop_assert_eq!(count.known as usize, known.len());
            prop_assert_eq!(count.likely as usize, known.iter().filter(|k| k.1 >= 0.5).count());

            let doubts = known.iter().map(|&(n, p)| (n, 2.0 * p.min(1.0 - p)));
            let expected = best_first(doubts.filter(|doubt| doubt.1 > 0.0).collect());
            let found = walk(200, false, |paging| uncertain(&archive.view, term, paging))?;
            prop_assert_eq!(found, expected);
        }
    }
}

#[test]
fn a_full_segment_is_searched_to_its_last_row() {
    let mut runner = TestRunner::new(seeded(1));
    let kinds = vec(image(), 997).new_tree(&mut runner).unwrap().current();
    let images = (0..70_000).map(|number| {
        let mut image = Image {
            version: 1,
            frame: None,
            ..kinds[number % kinds.len()].clone()
        };
        // Each stretch of rows has its own range, so that the block bounds do skip some.
        image.probabilities[0] *= (number / 700 * 37 % 101) as f32 / 100.0;
        image.thumbnail = false;
        (number as u64, image)
    });
    let archive = Archive::after(
        &[Change::Put(images.collect())],
        View::default().segment_rows,
    );
    for _ in 0..8 {
        let query = query().new_tree(&mut runner).unwrap().current();
        let (filter, paging) = (
            Filter::default(),
            Paging {
                after: None,
                size: 300,
                fold: false,
            },
        );
        let page = search(&archive.view, &query.ranker(), &filter, false, paging).unwrap();
        let found: Vec<_> = page
            .groups
            .iter()
            .map(|g| (g[0].rank.number, g[0].score()))
            .collect();
        let mut expected = brute_force(&archive, &query, &filter, false);
        expected.truncate(paging.size);
        assert_eq!(found, expected);
    }
}

#[test]
fn many_small_changes_leave_few_parts() {
    let mut archive = Archive::default();
    for number in 1..=1000 {
        archive.apply(&Change::Put(vec![(number, Image::default())]));
        archive.apply(&Change::Compact);
    }
    // 1000 is 33220 in base 4.
    assert_eq!(archive.view.parts.len(), 3 + 3 + 2 + 2);
}
