//! Types, values, unknowns, marks, conversion and addresses.
//!
//! A [`Value`] is immutable and cheap to clone. Whether it holds an unknown or a mark anywhere is
//! recorded when it is built, so asking never walks it.

pub mod addr;
mod convert;
mod equality;
mod extent;
pub mod json;
mod marks;
mod number;
mod path;
mod set;
mod stored;
mod text;
mod types;
mod unknown;
mod value;

pub use convert::{convert, convertible, unify};
pub use extent::{ELEMENT_BYTES, MAX_TYPE_DEPTH, MAX_TYPE_PARTS};
pub use marks::{Marks, PathMarks};
pub use number::{Number, NumberError};
pub use path::{Excess, Path, PathError, Step};
pub use text::{Str, hcl_quote, normalize};
pub use types::{AttributeType, ObjectType, TupleType, Type};
pub use unknown::{Bound, Refinements, Unknown};
pub use value::{Fields, Items, Kind, Value};
