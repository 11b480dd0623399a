//! A message's content, which logs give as one string or as a list of blocks.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer};

/// Read in one pass, where an untagged enum would buffer the whole content first.
#[derive(Debug)]
pub struct Blocks<B>(pub Vec<B>);

impl<B> Default for Blocks<B> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, B: Deserialize<'de> + From<String>> Deserialize<'de> for Blocks<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(BlocksVisitor(PhantomData)).map(Self)
    }
}

struct BlocksVisitor<B>(PhantomData<B>);

impl<'de, B: Deserialize<'de> + From<String>> de::Visitor<'de> for BlocksVisitor<B> {
    type Value = Vec<B>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or a list of blocks")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Vec<B>, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<B>, E> {
        Ok(vec![text.to_owned().into()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Vec<B>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(blocks))
    }

    fn visit_map<A: MapAccess<'de>>(self, block: A) -> Result<Vec<B>, A::Error> {
        Ok(vec![B::deserialize(MapAccessDeserializer::new(block))?])
    }
}
