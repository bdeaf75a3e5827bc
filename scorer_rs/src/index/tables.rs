//! Two shapes that a segment stores several things in.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::Result;
use super::checked::{Mapped, Span, Writer};

/// Lists of any length, end to end.
#[derive(Serialize, Deserialize)]
pub struct Lists<T> {
    edges: Span<u32>,
    items: Span<T>,
}

impl<T: Pod> Lists<T> {
    pub fn write<'a>(writer: &mut Writer, lists: impl Iterator<Item = &'a [T]>) -> Self {
        let mut edges = vec![0];
        let items = writer.joined(lists.inspect(|list| {
            let end = edges[edges.len() - 1] as usize + list.len();
            edges.push(u32::try_from(end).expect("a segment's lists hold under 4G items"));
        }));
        Self {
            items,
            edges: writer.array(&edges),
        }
    }

    pub fn count(&self) -> usize {
        self.edges.len - 1
    }

    pub fn get<'a>(&self, file: &'a Mapped, at: usize) -> Result<&'a [T]> {
        let edges = file.slice(self.edges, at..at + 2)?;
        file.slice(self.items, edges[0] as usize..edges[1] as usize)
    }
}

/// An array of hashes, with an open-addressed table that finds the places of one.
#[derive(Serialize, Deserialize)]
pub struct Hashes {
    pub hashes: Span<u64>,
    /// A hash's low bits, which spare most looks at `hashes`, and its place plus one.
    slots: Span<[u32; 2]>,
}

impl Hashes {
    /// A hash of 0 stands for none, and cannot be found.
    pub fn write(writer: &mut Writer, hashes: &[u64]) -> Self {
        let places: Vec<usize> = (0..hashes.len())
            .filter(|&place| hashes[place] != 0)
            .collect();
        let mut slots = vec![[0, 0]; places.len() * 3 / 2 + 1];
        for place in places {
            let mut probes = probes(hashes[place], slots.len());
            let free = probes
                .find(|&slot| slots[slot][1] == 0)
                .expect("the table has room");
            slots[free] = [hashes[place] as u32, place as u32 + 1];
        }
        Self {
            hashes: writer.array(hashes),
            slots: writer.array(&slots),
        }
    }

    pub fn find(&self, file: &Mapped, hash: u64) -> Result<Vec<usize>> {
        let mut places = Vec::new();
        for slot in probes(hash, self.slots.len) {
            let [low, entry] = file.item(self.slots, slot)?;
            let Some(place) = (entry as usize).checked_sub(1) else {
                break;
            };
            if low == hash as u32 && file.item(self.hashes, place)? == hash {
                places.push(place);
            }
        }
        Ok(places)
    }
}

fn probes(hash: u64, slots: usize) -> impl Iterator<Item = usize> {
    let first = (((hash >> 32) * slots as u64) >> 32) as usize;
    (first..slots).chain(0..first)
}
