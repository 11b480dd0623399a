//! Git object ids.

use std::fmt;
use std::str::FromStr;

use gix::ObjectId;
use gix::objs::Kind;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha1::{Digest, Sha1};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(super) ObjectId);

impl Id {
    /// The id that git gives a file with this content.
    pub fn of_blob(content: &[u8]) -> Self {
        Self::of(Kind::Blob, content)
    }

    /// The processor's own SHA-1 instructions are several times faster than gix's
    /// collision-detecting hash, and git still applies that check to all that it fetches.
    pub(super) fn of(kind: Kind, content: &[u8]) -> Self {
        let digest = Sha1::new()
            .chain_update(format!("{kind} {}\0", content.len()))
            .chain_update(content)
            .finalize();
        Self(ObjectId::from_bytes_or_panic(&digest))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Id {
    type Err = String;

    fn from_str(hex: &str) -> Result<Self, String> {
        ObjectId::from_hex(hex.as_bytes())
            .map(Self)
            .map_err(|_| format!("{hex:?} is not an object id"))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
