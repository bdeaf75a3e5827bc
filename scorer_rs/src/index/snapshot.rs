//! A view on disk: files named by their content, and a manifest that lists them.
//!
//! Processes share the folder under a lock. A file that one deletes stays readable in the others,
//! since they have it mapped.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::checked::{Checked, Mapped, Writer, file_name};
use super::lesson::Lesson;
use super::part::{Census, Part};
use super::view::{Position, View};
use super::{Error, Result};

const MANIFEST: &str = "manifest";
const LOCK: &str = "lock";

#[derive(Serialize, Deserialize)]
struct Manifest {
    recipe: String,
    position: Position,
    lessons: BTreeMap<String, Arc<Lesson>>,
    parts: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    segment: u64,
    taught: BTreeMap<String, u64>,
    census: Census,
}

pub struct Snapshot {
    pub folder: PathBuf,
    /// Names whatever else the records were made with. A snapshot of another recipe is not used.
    pub recipe: String,
}

impl Snapshot {
    /// An empty view when there is no snapshot.
    pub fn load(&self) -> Result<View> {
        let _lock = self.lock()?;
        match self.manifest()? {
            Some(manifest) => self.open(manifest, &View::default()),
            None => Ok(View::default()),
        }
    }

    /// Writes the view, unless another process has saved as much. Gives what is then on disk, so
    /// that processes come to share their files and none keeps a copy in memory.
    pub fn save(&self, view: &View) -> Result<View> {
        let _lock = self.lock()?;
        let ahead = self.manifest().ok().flatten().filter(|saved| {
            let (theirs, ours) = (&saved.position, &view.position);
            theirs.feed == ours.feed && theirs.sequence >= ours.sequence
        });
        if let Some(Ok(saved)) = ahead.map(|manifest| self.open(manifest, view)) {
            return Ok(saved);
        }
        let mut kept = HashSet::from_iter([MANIFEST.to_owned()]);
        for file in view.parts.iter().flat_map(|part| files(part)) {
            let name = file_name(file.digest);
            let path = self.folder.join(&name);
            if kept.insert(name) && !(file.saved && path.exists()) {
                file.write(&path)?;
            }
        }
        let manifest = Writer::default().finish(self.describe(view))?;
        manifest.file.write(&self.folder.join(MANIFEST))?;
        self.delete_all_but(&kept)?;
        self.open(manifest.header, view)
    }

    pub fn delete(&self) -> Result<()> {
        let _lock = self.lock()?;
        self.delete_all_but(&HashSet::default())
    }

    fn lock(&self) -> Result<File> {
        fs::create_dir_all(&self.folder)?;
        let file = File::create(self.folder.join(LOCK))?;
        file.lock()?;
        Ok(file)
    }

    fn manifest(&self) -> Result<Option<Manifest>> {
        match Checked::<Manifest>::open(&self.folder.join(MANIFEST)) {
            Err(Error::Disk(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => Ok(Some(opened?.header).filter(|manifest| manifest.recipe == self.recipe)),
        }
    }

    fn describe(&self, view: &View) -> Manifest {
        let entry = |part: &Arc<Part>| Entry {
            segment: part.segment.file.digest,
            taught: part
                .taught
                .iter()
                .map(|(t, column)| (t.clone(), column.file.digest))
                .collect(),
            census: part.census.clone(),
        };
        Manifest {
            recipe: self.recipe.clone(),
            position: view.position.clone(),
            lessons: view.lessons.clone(),
            parts: view.parts.iter().map(entry).collect(),
        }
    }

    /// Files that `before` has mapped are not opened, or checked, again.
    fn open(&self, manifest: Manifest, before: &View) -> Result<View> {
        let parts = || before.parts.iter();
        let mut segments = Files::new(&self.folder, parts().map(|part| &part.segment));
        let mut columns = Files::new(&self.folder, parts().flat_map(|part| part.taught.values()));
        let parts = manifest.parts.into_iter().map(|entry| {
            let taught = entry.taught.into_iter();
            let taught = taught.map(|(term, digest)| Ok((term, columns.open(digest)?)));
            Ok(Arc::new(Part {
                segment: segments.open(entry.segment)?,
                taught: taught.collect::<Result<_>>()?,
                census: entry.census,
            }))
        });
        Ok(View {
            parts: parts.collect::<Result<_>>()?,
            position: manifest.position,
            lessons: manifest.lessons,
            segment_rows: before.segment_rows,
        })
    }

    fn delete_all_but(&self, kept: &HashSet<String>) -> Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let ours = name == MANIFEST || name.ends_with(".part") || name.ends_with(".partial");
            if ours && !kept.contains(&name) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn files(part: &Part) -> impl Iterator<Item = &Mapped> {
    part.taught
        .values()
        .map(|column| &column.file)
        .chain([&part.segment.file])
}

struct Files<'a, H> {
    folder: &'a Path,
    mapped: HashMap<u64, Arc<Checked<H>>>,
}

impl<'a, H: DeserializeOwned + 'a> Files<'a, H> {
    fn new(folder: &'a Path, held: impl Iterator<Item = &'a Arc<Checked<H>>>) -> Self {
        let saved = held.filter(|held| held.file.saved);
        Self {
            folder,
            mapped: saved.map(|held| (held.file.digest, held.clone())).collect(),
        }
    }

    fn open(&mut self, digest: u64) -> Result<Arc<Checked<H>>> {
        if let Some(mapped) = self.mapped.get(&digest) {
            return Ok(mapped.clone());
        }
        let name = file_name(digest);
        let opened = match Checked::open(&self.folder.join(&name)) {
            Ok(opened) if opened.file.digest == digest => Arc::new(opened),
            Err(Error::Disk(error)) if error.kind() != ErrorKind::NotFound => Err(error)?,
            _ => return Err(Error::Damaged(name)),
        };
        self.mapped.insert(digest, opened.clone());
        Ok(opened)
    }
}
