//! Two shapes that rule settings share: a scalar that remembers its YAML type, and a mapping that keeps its order.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::error::quoted;
use crate::value::CellKind;

/// A config value exactly as it was written (`007`, `1.50`), with the type that YAML gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub text: String,
    pub kind: CellKind,
}

impl Scalar {
    /// The config's deserializer hands a newtype struct of this name a scalar's kind and its text as written.
    pub(crate) const MARKER: &str = "$tieout::Scalar";

    /// The text, which is empty for a null however that was spelled.
    pub fn text_or_empty(&self) -> &str {
        if self.kind == CellKind::Null { "" } else { &self.text }
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Scalar, D::Error> {
        struct KindAndText;

        impl<'de> Visitor<'de> for KindAndText {
            type Value = Scalar;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text, a number, a Boolean or null")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Scalar, A::Error> {
                let mut next = |at| parts.next_element::<String>()?.ok_or_else(|| de::Error::invalid_length(at, &self));
                let kind = match next(0)?.as_str() {
                    "null" => CellKind::Null,
                    "number" => CellKind::Number,
                    "boolean" => CellKind::Boolean,
                    _ => CellKind::Text,
                };
                Ok(Scalar { text: next(1)?, kind })
            }
        }

        deserializer.deserialize_newtype_struct(Scalar::MARKER, KindAndText)
    }
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean", "null"] })
    }
}

/// For `deserialize_with`: tells a setting that is null from one that is absent.
pub(super) fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Scalar>, D::Error> {
    Scalar::deserialize(deserializer).map(Some)
}

/// A mapping from names to settings, in the config's order.
#[derive(Clone, Debug)]
pub struct ByColumn<T>(pub Vec<(String, T)>);

impl<T> Default for ByColumn<T> {
    fn default() -> Self {
        ByColumn(Vec::new())
    }
}

impl<T> ByColumn<T> {
    pub(super) fn from_entries<'de, A: MapAccess<'de>>(mut entries: A) -> Result<Self, A::Error>
    where
        T: Deserialize<'de>,
    {
        let (mut list, mut seen) = (Vec::new(), HashSet::new());
        while let Some(column) = entries.next_key::<String>()? {
            if !seen.insert(column.clone()) {
                return Err(de::Error::custom(format!("{} is listed twice", quoted(&column))));
            }
            list.push((column, entries.next_value()?));
        }
        Ok(ByColumn(list))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByColumn<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
            type Value = ByColumn<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a mapping")
            }

            fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<ByColumn<T>, A::Error> {
                ByColumn::from_entries(entries)
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for ByColumn<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("ByColumn_{}", T::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": generator.subschema_for::<T>() })
    }
}
