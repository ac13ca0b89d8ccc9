//! From a [`Node`] tree to any serde type, with errors that give the key path.
//!
//! A string is any scalar but null, as written. Booleans and numbers may be quoted. An enum is a name, or a mapping of
//! one name to its settings.

use std::fmt;

use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};

use super::node::{Meaning, Node};
use crate::error::{choices, quoted};
use crate::rules::Scalar;

/// A newtype struct of this name is handed any node, but a scalar as text: `20060102` is a layout, not a number.
pub(super) const AS_WRITTEN_MARKER: &str = "$tieout::AsWritten";

/// What a bare enum name has for settings.
static NO_SETTINGS: Node = Node::Map(Vec::new());

/// A node that does not fit its type.
#[derive(Debug)]
pub(super) struct Misfit {
    /// The way from the root to the node.
    pub path: Vec<Step>,
    pub message: String,
    /// The key that the node lacks, if that is the fault.
    pub missing: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Key(String),
    Item(usize),
}

impl Misfit {
    fn under(mut self, step: Step) -> Misfit {
        self.path.insert(0, step);
        self
    }

    fn under_key(self, key: &str) -> Misfit {
        self.under(Step::Key(key.to_owned()))
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Misfit {}

impl de::Error for Misfit {
    fn custom<T: fmt::Display>(message: T) -> Misfit {
        Misfit { path: Vec::new(), message: message.to_string(), missing: None }
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Misfit {
        Misfit::custom(format_args!("expected {expected}, found {found}"))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Misfit {
        Misfit::custom(format_args!("unknown key; {}", choices(key, "keys here", known.iter().copied())))
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Misfit {
        Misfit::custom(format_args!("{} is unknown; {}", quoted(name), choices(name, "choices", known.iter().copied())))
    }

    fn missing_field(key: &'static str) -> Misfit {
        Misfit { path: Vec::new(), message: format!("`{key}` is required"), missing: Some(key) }
    }
}

impl Node {
    fn is_not(&self, expected: impl fmt::Display) -> Misfit {
        let found = match self {
            Node::Scalar(Meaning::Null, text) if text.is_empty() => "no value".to_owned(),
            Node::Scalar(Meaning::Null, text) => format!("{text}, which without quotes means no value"),
            Node::Scalar(_, text) => quoted(text),
            Node::List(_) => "a list".to_owned(),
            Node::Map(_) => "a mapping".to_owned(),
        };
        de::Error::custom(format_args!("expected {expected}, found {found}"))
    }

    fn integer(&self) -> Option<i128> {
        let Node::Scalar(meaning, text) = self else { return None };
        match *meaning {
            Meaning::Integer(value) => Some(value.into()),
            // Other YAML readers take a leading zero for octal.
            Meaning::Text if text.len() > 1 && text.starts_with('0') => None,
            _ => text.strip_suffix(".0").unwrap_or(text).replace('_', "").parse().ok(),
        }
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            let value = self.integer().ok_or_else(|| self.is_not("a whole number"))?;
            visitor.$visit(<$type>::try_from(value).map_err(|_| match value {
                ..0 => self.is_not(format_args!("at least {}", <$type>::MIN)),
                _ => self.is_not(format_args!("at most {}", <$type>::MAX)),
            })?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Node {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self {
            Node::Scalar(Meaning::Null, _) => visitor.visit_unit(),
            Node::Scalar(Meaning::Boolean(value), _) => visitor.visit_bool(*value),
            Node::Scalar(Meaning::Integer(value @ 0..), _) => visitor.visit_u64(value.unsigned_abs()),
            Node::Scalar(Meaning::Integer(value), _) => visitor.visit_i64(*value),
            Node::Scalar(Meaning::Float(value), _) => visitor.visit_f64(*value),
            Node::Scalar(Meaning::Text, text) => visitor.visit_borrowed_str(text),
            Node::List(_) => self.deserialize_seq(visitor),
            Node::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.text().unwrap_or_default().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => visitor.visit_bool(true),
            "false" | "no" | "off" | "0" => visitor.visit_bool(false),
            _ => Err(self.is_not("true or false")),
        }
    }

    integers! {
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_i32 visit_i32 i32, deserialize_i64 visit_i64 i64,
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let value = self.text().and_then(|text| text.parse::<f64>().ok()).filter(|value| value.is_finite());
        visitor.visit_f64(value.ok_or_else(|| self.is_not("a number"))?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_borrowed_str(self.text().ok_or_else(|| self.is_not("text"))?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Misfit> {
        if name == AS_WRITTEN_MARKER {
            return if let Node::List(_) = self {
                self.deserialize_seq(visitor)
            } else {
                self.deserialize_str(visitor)
            };
        }
        if name != Scalar::MARKER {
            return visitor.visit_newtype_struct(self);
        }
        let Node::Scalar(meaning, text) = self else { return Err(self.is_not("a single value")) };
        let kind = match meaning {
            Meaning::Null => "null",
            Meaning::Boolean(_) => "boolean",
            Meaning::Integer(_) | Meaning::Float(_) => "number",
            Meaning::Text => "text",
        };
        visitor.visit_seq(SeqDeserializer::new([kind, text].into_iter()))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let Node::List(items) = self else { return Err(self.is_not("a list")) };
        visitor.visit_seq(Items(items.iter().enumerate()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let Node::Map(entries) = self else { return Err(self.is_not("a mapping")) };
        visitor.visit_map(Entries { rest: entries.iter(), current: None })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let bare = |name| Variant { name, settings: &NO_SETTINGS };
        match (self, self.entries()) {
            (Node::Scalar(Meaning::Null, _), _) if variants.contains(&"null") => visitor.visit_enum(bare("null")),
            (Node::Scalar(meaning, name), _) if *meaning != Meaning::Null => visitor.visit_enum(bare(name)),
            (_, [(name, settings)]) => visitor.visit_enum(Variant { name, settings }),
            _ => Err(self.is_not(format_args!("one of {}", variants.join(", ")))),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

struct Items<'de>(std::iter::Enumerate<std::slice::Iter<'de, Node>>);

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some((position, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(item).map(Some).map_err(|misfit| misfit.under(Step::Item(position)))
    }
}

struct Entries<'de> {
    rest: std::slice::Iter<'de, (String, Node)>,
    current: Option<&'de (String, Node)>,
}

impl<'de> de::MapAccess<'de> for Entries<'de> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        self.current = self.rest.next();
        let Some((key, _)) = self.current else { return Ok(None) };
        seed.deserialize(StrDeserializer::<Misfit>::new(key)).map(Some).map_err(|misfit| misfit.under_key(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        let (key, value) = self.current.expect("a key is read before its value");
        seed.deserialize(value).map_err(|misfit| misfit.under_key(key))
    }
}

struct Variant<'de> {
    name: &'de str,
    settings: &'de Node,
}

impl<'de> Variant<'de> {
    fn read<T>(self, read: impl FnOnce(&'de Node) -> Result<T, Misfit>) -> Result<T, Misfit> {
        read(if self.settings.is_null() { &NO_SETTINGS } else { self.settings })
            .map_err(|misfit| misfit.under_key(self.name))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'de> {
    type Error = Misfit;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Misfit> {
        Ok((seed.deserialize(StrDeserializer::<Misfit>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'de> {
    type Error = Misfit;

    fn unit_variant(self) -> Result<(), Misfit> {
        self.read(|settings| if *settings == NO_SETTINGS { Ok(()) } else { Err(settings.is_not("no settings")) })
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Misfit> {
        self.read(|settings| seed.deserialize(settings))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _len: usize, visitor: V) -> Result<V::Value, Misfit> {
        self.read(|settings| settings.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _fields: &'static [&'static str], visitor: V) -> Result<V::Value, Misfit> {
        self.read(|settings| settings.deserialize_map(visitor))
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use crate::config::from_yaml;

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "snake_case", deny_unknown_fields)]
    enum Action {
        Null,
        Trim,
        Cut { width: u8 },
    }

    #[test]
    fn scalars_are_read_as_the_type_asks() {
        assert_eq!(from_yaml::<Vec<String>>("[007, 1.50, true]").unwrap(), ["007", "1.50", "true"]);
        assert_eq!(from_yaml::<Vec<bool>>("[yes, 'No', 1, \"false\"]").unwrap(), [true, false, true, false]);
        assert_eq!(from_yaml::<Vec<u64>>("[1_000, '5', 100.0]").unwrap(), [1000, 5, 100]);
    }

    #[test]
    fn an_enum_is_a_name_or_a_mapping_of_one() {
        let actions = from_yaml::<Vec<Action>>("[null, trim, {trim: }, cut: {width: 3}]").unwrap();
        assert_eq!(actions, [Action::Null, Action::Trim, Action::Trim, Action::Cut { width: 3 }]);
    }

    #[test]
    fn a_marked_scalar_gives_its_kind_and_text() {
        #[derive(Deserialize)]
        #[serde(rename = "$tieout::Scalar")]
        struct Kind(String);
        let kinds = from_yaml::<Vec<Kind>>("[a, ~, 1.50, true, '1']").unwrap();
        assert_eq!(kinds.iter().map(|kind| &kind.0).collect::<Vec<_>>(), ["text", "null", "number", "boolean", "text"]);
    }

    #[test]
    fn a_misfit_gives_its_path_and_the_nearest_name() {
        for (text, message) in [
            ("[trim, trin]", "[1]: \"trin\" is unknown; did you mean \"trim\"?"),
            ("[cut: {width: 1, widht: 3}]", "[0].cut.widht: unknown key; did you mean \"width\"?"),
            ("[cut: {width: 300}]", "[0].cut.width: expected at most 255, found \"300\""),
            ("[cut: {width: -1}]", "[0].cut.width: expected at least 0"),
            ("[cut: {width: 1.5}]", "[0].cut.width: expected a whole number"),
            ("[cut: {width: 010}]", "[0].cut.width: expected a whole number"),
            ("[cut]", "[0].cut: `width` is required"),
            ("[trim: 3]", "[0].trim: expected no settings"),
            ("trim", "expected a list, found \"trim\""),
        ] {
            let error = from_yaml::<Vec<Action>>(text).unwrap_err();
            assert!(error.message().starts_with(message), "{error}");
        }
    }
}
