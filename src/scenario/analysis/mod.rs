//! What steps can do, from their text alone.

mod flow;
mod footprint;

pub(crate) use flow::Flow;
pub use footprint::Footprint;
pub(crate) use footprint::{Footprints, resource_read_by};
