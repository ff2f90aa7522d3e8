//! Text and byte formats that the built-in functions read and write. Nothing here knows about values.

pub mod charset;
pub mod cidr;
pub mod csv;
pub mod float;
pub mod glob;
pub mod gzip;
pub mod regexp;
pub mod rsa_key;
pub mod time;
