//! Allocation and collection: where objects are put, which are alive, and where those move.
//!
//! The collector learns of threads and classes only through [`Runtime`](roots::Runtime), and reads and writes
//! references only through `access`. It must not know how a reference is encoded.
//!
//! Between collections:
//! - Every slot of an old object that refers to a young one lies on a dirty card.
//! - A region can be walked from its start to its top, because whatever is not an object there is a gap. The
//!   exception is an old region that a concurrent cycle has yet to sweep, where only the marked objects count.
//! - A small object lies within one region, unless it is in a packed span.

pub(super) mod allocator;
mod bitmap;
mod buffer;
mod cards;
mod check;
mod compact;
pub(super) mod concurrent;
mod copier;
mod dirty;
mod goal;
mod holes;
mod mark;
mod pack;
pub(super) mod pause;
pub mod pending;
mod policy;
mod references;
pub(super) mod region;
pub(super) mod roots;
pub(super) mod slots;
mod space;
mod tracer;
pub(super) mod walk;
pub(super) mod work;
mod young;
