//! A config as a tree that keeps each scalar as it was written, so that `007` and `1.50` stay what they are.

use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    Scalar(Meaning, String),
    List(Vec<Node>),
    /// In file order, with merges applied and no key twice.
    Map(Vec<(String, Node)>),
}

/// What YAML makes of a scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text,
}

impl Node {
    /// The entries of a mapping; none for anything else.
    pub fn entries(&self) -> &[(String, Node)] {
        match self {
            Node::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Node::Scalar(Meaning::Null, _))
    }

    /// A scalar that is not null, as written.
    pub fn text(&self) -> Option<&str> {
        match self {
            Node::Scalar(meaning, text) if *meaning != Meaning::Null => Some(text),
            _ => None,
        }
    }
}

/// The form that is hashed. It keeps `1.50` apart from `1.5`, and both apart from `"1.50"`.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Node::Scalar(Meaning::Text, text) => serializer.serialize_str(text),
            Node::Scalar(_, text) => serializer.serialize_newtype_variant("Node", 0, "plain", text),
            Node::List(items) => serializer.collect_seq(items),
            Node::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}
