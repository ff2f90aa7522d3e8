//! The provider trait and schemas.
