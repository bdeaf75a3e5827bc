//! Searches that start from an image or a term, and not from text.

use rayon::prelude::*;

use super::filter::{Filter, Gate, Rules, Unfamiliar};
use super::page::{Page, Paging, Ranking};
use super::top::Top;
use crate::index::embedding::cosine;
use crate::index::{Result, View};

/// The images whose embeddings are nearest to this one's, if it is in the index.
pub fn similar<'a>(
    view: &'a View,
    number: u64,
    filter: &Filter,
    paging: Paging,
) -> Result<Page<'a>> {
    let Some((own_part, own_row)) = view.find(number)? else {
        return Ok(Page::default());
    };
    let space = &own_part.segment.header.space;
    let wanted = own_part.segment.embedding(own_row)?;
    let rules = Rules::new(filter, Unfamiliar::LikeOthers);
    best_rows(view, &rules, paging, |gate, top| {
        let (part, segment) = (gate.part, &gate.part.segment);
        if segment.header.space != *space || space.size == 0 {
            return Ok(());
        }
        for row in 0..segment.rows() {
            let score = cosine(wanted, segment.embedding(row)?).min(1.0);
            let itself = std::ptr::eq(part, own_part) && row == own_row;
            if score >= top.needed(u64::MAX) && !itself {
                gate.offer(top, row, score)?;
            }
        }
        Ok(())
    })
}

/// The images whose probability for the term is nearest to a half, less the term's examples.
pub fn uncertain<'a>(view: &'a View, term: &str, paging: Paging) -> Result<Page<'a>> {
    let everything = Filter::default();
    let rules = Rules::new(&everything, Unfamiliar::LikeOthers);
    best_rows(view, &rules, paging, |gate, top| {
        let column = gate.part.column(term)?;
        for (row, value) in column.values().as_flattened().iter().enumerate() {
            // An example, like a correction, is exactly 0 or 1, and so is an unknown value.
            let doubt = 2.0 * value.value().min(1.0 - value.value());
            if doubt > 0.0 && doubt >= top.needed(u64::MAX) {
                gate.offer(top, row, doubt)?;
            }
        }
        Ok(())
    })
}

/// These scans can skip nothing, so they use every core.
fn best_rows<'a>(
    view: &'a View,
    rules: &Rules,
    paging: Paging,
    scan: impl Fn(&Gate<'_, 'a>, &mut Top<'a>) -> Result<()> + Sync,
) -> Result<Page<'a>> {
    paging.cut(|depth| {
        let empty = || Top::new(depth, f32::NEG_INFINITY, paging.after);
        let gates = view.parts.par_iter().filter_map(|part| rules.gate(part));
        let tops = gates.try_fold(empty, |mut top, gate| scan(&gate, &mut top).map(|()| top));
        let top = tops.try_reduce(empty, |one, other| Ok(one.join(other)))?;
        Ok(Ranking::new(top.best_first(), depth))
    })
}
