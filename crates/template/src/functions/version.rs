//! `semver` and `semverCompare`.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::error::Result;
use crate::function::{Argument, FromArgument};
use crate::semver::{Range, Version};
use crate::{Error, Function, IntType, Library, Object, Value};

pub(super) fn install(library: &mut Library) {
    library.add("semver", |original: String| {
        Ok(VersionObject { version: original.parse().map_err(Error::new)?, original, is_pointer: true })
    });
    library.add("semverCompare", |range: String, version: String| {
        Ok(range.parse::<Range>().map_err(Error::new)?.contains(&version.parse().map_err(Error::new)?))
    });
}

#[derive(Clone)]
struct VersionObject {
    version: Version,
    original: String,
    /// `semver` gives a pointer, and the methods that derive a version give a struct.
    is_pointer: bool,
}

impl VersionObject {
    fn derive(&self, version: Version) -> Self {
        let prefix = if self.original.starts_with('v') { "v" } else { "" };
        Self { original: format!("{prefix}{version}"), version, is_pointer: false }
    }

    fn checked(&self, version: Version) -> Result<Self> {
        Ok(self.derive(version.to_string().parse().map_err(Error::new)?))
    }

    fn property(&self, name: &str) -> Option<Value> {
        let Version { major, minor, patch, ref prerelease, ref metadata } = self.version;
        let number = |value: u64| Value::Int(value.cast_signed(), IntType::Uint64);
        let release =
            |major, minor, patch| self.derive(Version { major, minor, patch, ..Version::default() }).into();
        Some(match name {
            "Major" => number(major),
            "Minor" => number(minor),
            "Patch" => number(patch),
            "Prerelease" => prerelease.as_str().into(),
            "Metadata" => metadata.as_str().into(),
            "Original" => self.original.as_str().into(),
            "String" => self.version.to_string().into(),
            "IncMajor" => release(major.wrapping_add(1), 0, 0),
            "IncMinor" => release(major, minor.wrapping_add(1), 0),
            "IncPatch" => release(major, minor, patch.wrapping_add(prerelease.is_empty().into())),
            _ => return None,
        })
    }
}

impl Object for VersionObject {
    fn type_name(&self) -> &'static str {
        if self.is_pointer { "*semver.Version" } else { "semver.Version" }
    }

    fn method(&self, name: &str) -> Option<Function<'static>> {
        let (this, version) = (self.clone(), self.version.clone());
        let comparison = |test: fn(Ordering) -> bool| {
            let version = version.clone();
            Function::new(move |other: Self| test(version.precedence(&other.version)))
        };
        Some(match name {
            "Compare" => {
                Function::new(move |other: Self| Value::int(version.precedence(&other.version) as i64))
            }
            "Equal" => comparison(Ordering::is_eq),
            "LessThan" => comparison(Ordering::is_lt),
            "LessThanEqual" => comparison(Ordering::is_le),
            "GreaterThan" => comparison(Ordering::is_gt),
            "GreaterThanEqual" => comparison(Ordering::is_ge),
            "SetPrerelease" => {
                Function::new(move |prerelease| this.checked(Version { prerelease, ..version.clone() }))
            }
            "SetMetadata" => {
                Function::new(move |metadata| this.checked(Version { metadata, ..version.clone() }))
            }
            _ => Function::constant(self.property(name)?),
        })
    }

    fn text(&self) -> Option<String> {
        Some(self.version.to_string())
    }

    fn json_text(&self) -> Option<String> {
        self.text()
    }
}

impl From<VersionObject> for Value {
    fn from(version: VersionObject) -> Self {
        Self::Object(Rc::new(version))
    }
}

impl FromArgument for VersionObject {
    fn from_argument(argument: Argument) -> Result<Self> {
        argument.into_object("*semver.Version")
    }
}
