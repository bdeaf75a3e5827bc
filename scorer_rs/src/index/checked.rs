//! Immutable files that are mapped into memory, and checked a chunk at a time when first read.
//!
//! A file is its arrays, a checksum for each chunk of them, a header that says where they lie,
//! and a trailer. Opening reads only the last three, so its cost hardly grows with the arrays.

use std::fs::{self, File};
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Error, Result};

/// Raise it with any change of layout: a file of another format then fails its checksum.
const FORMAT: u64 = 2;
const CHUNK: usize = 16 * 1024;
const CACHE_LINE: usize = 64;
/// The length of the arrays, then a checksum of all that follows them.
const TRAILER: usize = 16;

/// Where an array lies in its file.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Span<T> {
    start: usize,
    pub len: usize,
    item: PhantomData<T>,
}

#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
}

impl Writer {
    pub fn array<T: Pod>(&mut self, items: &[T]) -> Span<T> {
        self.joined([items])
    }

    pub fn joined<'a, T: Pod>(&mut self, pieces: impl IntoIterator<Item = &'a [T]>) -> Span<T> {
        let start = self.align();
        for piece in pieces {
            self.bytes.extend_from_slice(bytemuck::cast_slice(piece));
        }
        Span {
            start,
            len: (self.bytes.len() - start) / size_of::<T>(),
            item: PhantomData,
        }
    }

    pub fn finish<H: Serialize>(mut self, header: H) -> Result<Checked<H>> {
        let arrays = self.align();
        let sums: Vec<u64> = self.bytes.chunks(CHUNK).map(xxh3_64).collect();
        self.array(&sums);
        let mut bytes = postcard::to_extend(&header, self.bytes).expect("headers are plain data");
        bytes.extend((arrays as u64).to_le_bytes());
        let digest = xxh3_64_with_seed(&bytes[arrays..], FORMAT);
        bytes.extend(digest.to_le_bytes());
        let mut map = MmapMut::map_anon(bytes.len())?;
        map.copy_from_slice(&bytes);
        let verified = sums.iter().map(|_| AtomicBool::new(true)).collect();
        let file = Mapped {
            map: map.make_read_only()?,
            arrays,
            digest,
            verified,
            saved: false,
        };
        Ok(Checked { header, file })
    }

    fn align(&mut self) -> usize {
        self.bytes
            .resize(self.bytes.len().next_multiple_of(CACHE_LINE), 0);
        self.bytes.len()
    }
}

pub struct Checked<H> {
    pub header: H,
    pub file: Mapped,
}

impl<H: DeserializeOwned> Checked<H> {
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: these files are written under another name and never changed afterwards.
        let map = unsafe { Mmap::map(&File::open(path)?)? };
        Self::parse(map).ok_or_else(|| Error::Damaged(path.display().to_string()))
    }

    fn parse(map: Mmap) -> Option<Self> {
        let end = map.len().checked_sub(TRAILER)?;
        let [arrays, digest]: [u64; 2] = bytemuck::pod_read_unaligned(&map[end..]);
        let arrays = usize::try_from(arrays).ok()?;
        if xxh3_64_with_seed(map.get(arrays..end + 8)?, FORMAT) != digest {
            return None;
        }
        let chunks = arrays.div_ceil(CHUNK);
        let header = postcard::from_bytes(map.get(arrays + 8 * chunks..end)?).ok()?;
        let verified = (0..chunks).map(|_| AtomicBool::new(false)).collect();
        Some(Self {
            header,
            file: Mapped {
                map,
                arrays,
                digest,
                verified,
                saved: true,
            },
        })
    }
}

pub struct Mapped {
    map: Mmap,
    arrays: usize,
    verified: Box<[AtomicBool]>,
    /// A hash of the whole content, which also names the file.
    pub digest: u64,
    /// False while the content is only in this process's memory.
    pub saved: bool,
}

impl Mapped {
    pub fn read<T: Pod>(&self, span: Span<T>) -> Result<&[T]> {
        self.slice(span, 0..span.len)
    }

    #[inline]
    pub fn item<T: Pod>(&self, span: Span<T>, at: usize) -> Result<T> {
        Ok(self.slice(span, at..at + 1)?[0])
    }

    #[inline]
    pub fn slice<T: Pod>(&self, span: Span<T>, items: Range<usize>) -> Result<&[T]> {
        let place = |item: usize| span.start + item * size_of::<T>();
        let bytes = place(items.start)..place(items.end);
        self.verify(bytes.clone())?;
        Ok(bytemuck::cast_slice(&self.map[bytes]))
    }

    /// Readers see the old file or the whole new one. There is no fsync: a file that a power cut
    /// tears fails its checks, and is built again.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.verify(0..self.arrays)?;
        let partial = path.with_extension("partial");
        let written = fs::write(&partial, &self.map[..]);
        if written.is_err() {
            // On a full disk, the database needs the room more.
            fs::remove_file(&partial).ok();
        }
        Ok(written.and_then(|()| fs::rename(&partial, path))?)
    }

    #[inline]
    fn verify(&self, bytes: Range<usize>) -> Result<()> {
        for chunk in bytes.start / CHUNK..bytes.end.div_ceil(CHUNK) {
            if !self.verified[chunk].load(Relaxed) {
                self.verify_chunk(chunk)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn verify_chunk(&self, chunk: usize) -> Result<()> {
        let content = &self.map[chunk * CHUNK..self.arrays.min((chunk + 1) * CHUNK)];
        let sum = &self.map[self.arrays + 8 * chunk..][..8];
        if xxh3_64(content) != bytemuck::pod_read_unaligned::<u64>(sum) {
            return Err(Error::Damaged(file_name(self.digest)));
        }
        self.verified[chunk].store(true, Relaxed);
        Ok(())
    }
}

pub fn file_name(digest: u64) -> String {
    format!("{digest:016x}.part")
}
