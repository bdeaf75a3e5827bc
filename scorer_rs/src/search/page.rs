//! Cuts a ranking into pages, and folds near-identical frames within a page.

use super::top::{Hit, Rank};
use crate::index::Result;
use crate::index::embedding::cosine;
use crate::index::record::NO_FRAME;

/// Frames of one camera and sol whose embeddings are this close show the same scene.
/// Just below it lie neighbouring frames of a panorama, which must stay apart.
const NEAR_IDENTICAL: f32 = 0.95;
/// A page of folded frames ends after this many images for each place on it.
const MOST_FOLDED: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Paging {
    /// The last image of the page before. A deep page then costs about as much as the first.
    pub after: Option<Rank>,
    pub size: usize,
    pub fold: bool,
}

#[derive(Default)]
pub struct Page<'a> {
    /// Each is a result, then its repeats.
    pub groups: Vec<Vec<Hit<'a>>>,
    /// Where the next page starts, if there is one.
    pub last: Option<Rank>,
}

/// A stretch of a ranking, best first.
pub struct Ranking<'a> {
    pub hits: Vec<Hit<'a>>,
    /// Whether nothing follows.
    pub whole: bool,
}

impl<'a> Ranking<'a> {
    pub fn new(hits: Vec<Hit<'a>>, depth: usize) -> Self {
        Self {
            whole: hits.len() < depth,
            hits,
        }
    }
}

impl Paging {
    /// `rank` is asked for more and more of the best images, until there are enough for the page.
    pub fn cut<'a>(self, mut rank: impl FnMut(usize) -> Result<Ranking<'a>>) -> Result<Page<'a>> {
        let mut wanted = self.size + self.size / 2 + 2;
        loop {
            let mut ranking = rank(wanted)?;
            ranking
                .hits
                .retain(|hit| self.after.is_none_or(|after| hit.rank < after));
            let page = self.fill(&ranking.hits)?;
            if ranking.whole || page.last.is_some() {
                return Ok(page);
            }
            wanted *= 4;
        }
    }

    fn fill<'a>(self, hits: &[Hit<'a>]) -> Result<Page<'a>> {
        let mut groups: Vec<Vec<Hit>> = Vec::new();
        let mut scenes: Vec<Scene> = Vec::new();
        for (taken, &hit) in hits.iter().enumerate() {
            let scene = self.fold.then(|| Scene::of(hit)).transpose()?;
            let same = scene
                .as_ref()
                .map(|scene| scene.among(&scenes))
                .transpose()?
                .flatten();
            match same {
                Some(place) if taken < self.size * MOST_FOLDED => groups[place].push(hit),
                None if groups.len() < self.size => {
                    groups.push(vec![hit]);
                    scenes.extend(scene);
                }
                _ => {
                    return Ok(Page {
                        groups,
                        last: hits[..taken].last().map(|hit| hit.rank),
                    });
                }
            }
        }
        Ok(Page { groups, last: None })
    }
}

struct Scene<'a> {
    hit: Hit<'a>,
    frame: u64,
    /// The sol, the mission, the camera and the embedding space.
    setting: (Option<i32>, &'a str, &'a str, &'a str),
}

impl<'a> Scene<'a> {
    fn of(hit: Hit<'a>) -> Result<Self> {
        let segment = &hit.part.segment;
        let facts = segment.facts(hit.row)?;
        let (source, space) = (
            &segment.header.sources[facts.source()],
            &segment.header.space,
        );
        let setting = (facts.sol(), &*source.mission, &*source.camera, &*space.name);
        Ok(Self {
            hit,
            frame: segment.frame(hit.row)?,
            setting,
        })
    }

    fn among(&self, others: &[Self]) -> Result<Option<usize>> {
        let embedding = |scene: &Self| scene.hit.part.segment.embedding(scene.hit.row);
        for (place, other) in others.iter().enumerate() {
            if (self.frame != NO_FRAME && self.frame == other.frame)
                || (self.setting == other.setting
                    && cosine(embedding(self)?, embedding(other)?) >= NEAR_IDENTICAL)
            {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}
