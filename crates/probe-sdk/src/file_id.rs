//! Interned paths.

mod table;

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::table::with_table;

/// A [path](crate::path) in the repository, interned: free to copy, and compared in one step.
///
/// It reads as a `&str`, sorts as one, and is a string in JSON. Make one with `FileId::new(path)` or `path.into()`.
/// Interned paths live as long as the process, so use it for paths and not for other text.
#[derive(Clone, Copy, Eq)]
pub struct FileId(&'static str);

impl FileId {
    /// The id of `path`.
    pub fn new(path: &str) -> Self {
        // The crates for this reserve megabytes at the start, which costs a small run a third of its time.
        static SHARDS: [Mutex<FxHashSet<&str>>; 16] = [const { Mutex::new(FxHashSet::with_hasher(FxBuildHasher)) }; _];
        let mut known = SHARDS[path.len() % SHARDS.len()].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(interned) = known.get(path) {
            return Self(interned);
        }
        let interned: &str = Box::leak(path.into());
        known.insert(interned);
        Self(interned)
    }

    /// The path.
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl Default for FileId {
    fn default() -> Self {
        Self::new("")
    }
}

impl PartialEq for FileId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Deref for FileId {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for FileId {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for FileId {
    fn borrow(&self) -> &str {
        self
    }
}

/// By its text, so that a map of ids can be asked for a `&str`, and has the same order in every run.
impl Hash for FileId {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_str().hash(hasher);
    }
}

impl Ord for FileId {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.as_str().cmp(other) }
    }
}

impl PartialOrd for FileId {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Conversions from each kind of string, and comparisons with it.
macro_rules! like_strings {
    ($($string:ty),*) => {$(
        impl From<$string> for FileId {
            fn from(path: $string) -> Self {
                Self::new(&path)
            }
        }

        impl PartialEq<$string> for FileId {
            fn eq(&self, other: &$string) -> bool {
                self.as_str() == &other[..]
            }
        }

        impl PartialEq<FileId> for $string {
            fn eq(&self, other: &FileId) -> bool {
                other == self
            }
        }
    )*};
}

like_strings!(&str, String, &String);

impl PartialEq<str> for FileId {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<FileId> for str {
    fn eq(&self, other: &FileId) -> bool {
        other == self
    }
}

impl From<&FileId> for FileId {
    fn from(file: &FileId) -> Self {
        *file
    }
}

impl From<FileId> for String {
    fn from(file: FileId) -> Self {
        file.as_str().to_owned()
    }
}

impl From<&FileId> for String {
    fn from(file: &FileId) -> Self {
        file.as_str().to_owned()
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.as_str(), formatter)
    }
}

impl fmt::Debug for FileId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), formatter)
    }
}

impl Serialize for FileId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for FileId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <String as Deserialize>::deserialize(deserializer).map(Self::from)
    }
}

impl JsonSchema for FileId {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn ids_sort_hash_and_store_as_their_paths_whatever_the_order_of_interning() {
        let mut files = ["z/last.ts", "a/first.ts"].map(FileId::new);
        files.sort();
        assert_eq!(files, ["a/first.ts", "z/last.ts"]);
        assert!(HashSet::from(files).contains("z/last.ts"));
        assert_eq!(serde_json::to_string(&files[0]).unwrap(), r#""a/first.ts""#);
        let repeated = [files[1], files[0], files[1]];
        let [whole, short] = [borsh::to_vec(&repeated), with_table(|| borsh::to_vec(&repeated))].map(Result::unwrap);
        assert!(short.len() < whole.len());
        assert_eq!(borsh::from_slice::<[FileId; 3]>(&whole).unwrap(), repeated);
        assert_eq!(with_table(|| borsh::from_slice::<[FileId; 3]>(&short)).unwrap(), repeated);
    }
}
