//! Finds the best images of the index. Each search gives exactly what scoring every image would.

mod bleu;
mod filter;
mod nearest;
mod page;
mod query;
mod terms;
mod top;

pub use filter::Filter;
pub use nearest::{similar, uncertain};
pub use page::{Page, Paging};
pub use query::{POOR_MATCH, search};
pub use top::{Hit, Rank};
