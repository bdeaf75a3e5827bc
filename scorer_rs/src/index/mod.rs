//! The search index: a cache of the archive, in immutable segments that are merged as they gather.

pub mod captions;
mod checked;
pub mod column;
pub mod embedding;
mod lesson;
mod part;
pub mod record;
mod segment;
mod snapshot;
mod summary;
mod tables;
mod view;

pub use lesson::Lesson;
pub use part::Part;
pub use snapshot::Snapshot;
pub use view::{Position, View};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the index file {0} is missing or damaged")]
    Damaged(String),
    #[error(transparent)]
    Disk(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;
