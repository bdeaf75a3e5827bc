use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::Index;
use scorer_rs::index::{Error, Result, Snapshot, View};
use scorer_rs::search::{Filter, search, similar};

use crate::archive::{Archive, Change, Image, TERMS, history};
use crate::ranking::{Query, walk};
use crate::seeded;

fn snapshot(folder: &Path) -> Snapshot {
    Snapshot {
        folder: folder.into(),
        recipe: "one".into(),
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| !path.ends_with("lock")).collect();
    paths.sort();
    paths
}

/// Reads some of everything that a segment holds.
fn answers(view: &View) -> Result<Vec<(u64, f32)>> {
    let filter = Filter::default();
    let by_term =
        TERMS.map(|term| Query::Terms(vec![(vec![(term, false)], vec![], "on rock".into(), 1.0)]));
    let mut all = Vec::new();
    for query in by_term
        .iter()
        .chain([&Query::Bleu(vec!["sand on rock".into()], true)])
    {
        let ranker = query.ranker();
        all.extend(walk(1000, false, |paging| {
            search(view, &ranker, &filter, true, paging)
        })?);
    }
    if let Some(&(first, _)) = all.first() {
        all.extend(walk(1000, false, |paging| {
            similar(view, first, &filter, paging)
        })?);
    }
    Ok(all)
}

fn put(numbers: std::ops::Range<u64>) -> Change {
    Change::Put(numbers.map(|number| (number, Image::default())).collect())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn saving_and_loading_between_changes_changes_no_answer(changes in history()) {
        let folder = tempfile::tempdir()?;
        let mut saved = Archive::default();
        for change in &changes {
            saved.apply(change);
            snapshot(folder.path()).save(&saved.view)?;
            saved.view = snapshot(folder.path()).load()?;
        }
        let unsaved = Archive::after(&changes, 50);
        prop_assert_eq!(answers(&saved.view)?, answers(&unsaved.view)?);
        prop_assert_eq!(saved.view.summary(), unsaved.view.summary());
    }

    #[test]
    fn a_damaged_snapshot_gives_an_error_or_the_right_answer(
        changes in history(),
        harms in prop::collection::vec((any::<Index>(), any::<Index>(), 0..4, 1..=255u8), 8),
    ) {
        let folder = tempfile::tempdir()?;
        let archive = Archive::after(&changes, 1000);
        snapshot(folder.path()).save(&archive.view)?;
        let expected = answers(&archive.view)?;
        for (file, place, harm, mask) in harms {
            let path = file.get(&files(folder.path())).clone();
            let whole = fs::read(&path)?;
            let (mut bytes, place) = (whole.clone(), place.index(whole.len()));
            match harm {
                0 => bytes.truncate(place),
                1 => bytes[place..].fill(mask),
                2 => bytes.insert(place, mask),
                _ => bytes[place] ^= mask,
            }
            fs::write(&path, bytes)?;
            match snapshot(folder.path()).load().and_then(|view| answers(&view)) {
                Ok(found) => prop_assert_eq!(&found, &expected),
                Err(error) => prop_assert!(matches!(error, Error::Damaged(_))),
            }
            fs::write(&path, whole)?;
        }
    }
}

#[test]
fn a_process_that_is_behind_takes_over_the_newer_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let behind = Archive::after(&[put(1..5)], 100);
    let ahead = Archive::after(&[put(1..5), put(5..9)], 100);
    snapshot(folder.path()).save(&ahead.view).unwrap();
    let taken = snapshot(folder.path()).save(&behind.view).unwrap();
    assert_eq!((taken.position.sequence, taken.summary().images), (2, 8));
}

#[test]
fn files_that_another_process_deleted_stay_readable_and_are_saved_again() {
    let folder = tempfile::tempdir().unwrap();
    let mut archive = Archive::after(&[put(1..5)], 100);
    archive.view = snapshot(folder.path()).save(&archive.view).unwrap();
    snapshot(folder.path()).delete().unwrap();
    archive.apply(&put(5..9));
    snapshot(folder.path()).save(&archive.view).unwrap();
    let loaded = snapshot(folder.path()).load().unwrap();
    assert_eq!(answers(&loaded).unwrap(), answers(&archive.view).unwrap());
}

#[test]
fn saving_deletes_the_files_that_are_no_longer_needed() {
    let folder = tempfile::tempdir().unwrap();
    let mut archive = Archive::after(&[put(1..5)], 100);
    snapshot(folder.path()).save(&archive.view).unwrap();
    fs::write(folder.path().join("killed.partial"), "half a file").unwrap();
    archive.apply(&Change::Remove((1..5).collect()));
    snapshot(folder.path()).save(&archive.view).unwrap();
    assert_eq!(files(folder.path()), [folder.path().join("manifest")]);
}

#[test]
fn a_snapshot_of_another_recipe_is_not_used() {
    let folder = tempfile::tempdir().unwrap();
    snapshot(folder.path())
        .save(&Archive::after(&[put(1..5)], 100).view)
        .unwrap();
    let other = Snapshot {
        recipe: "two".into(),
        ..snapshot(folder.path())
    };
    assert_eq!(other.load().unwrap().summary().images, 0);
}
