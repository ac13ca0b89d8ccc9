//! The `standardize` section of a config, in its short form and its long one.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::error::{Error, Result, quoted};
use crate::rules::scalar::{ByColumn, Scalar};
use crate::rules::standardize::{STANDARDIZERS, Standardizer};

type Options = Vec<(String, String)>;

/// One standardizer for one column, from either form.
#[derive(Clone, Debug, Default)]
pub(super) struct StepSettings {
    /// Only an inactive rule may lack one.
    pub standardizer: Option<String>,
    pub options: Options,
    /// Only the long form has one.
    pub order: Option<u64>,
    pub is_inactive: bool,
    pub metadata: Map<String, Value>,
}

/// The standardizers of one column, in the order that they run.
#[derive(Clone, Debug, Default)]
pub struct ChainSettings {
    pub(super) steps: Vec<StepSettings>,
}

/// The chain of each column.
#[derive(Clone, Debug, Default)]
pub struct StandardizeSettings {
    pub chains: Vec<(String, ChainSettings)>,
}

impl ChainSettings {
    pub(super) fn active(&self) -> impl Iterator<Item = &StepSettings> {
        self.steps.iter().filter(|step| !step.is_inactive)
    }

    /// Whether the chain adds the parts of an address to its column.
    pub(crate) fn has_parts(&self) -> bool {
        self.active().any(|step| step.standardizer.as_deref() == Some("address"))
    }

    /// Refuses a wrong step, active or not. Returns warnings.
    pub fn check(&self) -> Result<Vec<String>> {
        if self.steps.is_empty() {
            return Err(Error::config("the list of standardizers is empty"));
        }
        for step in &self.steps {
            if !step.is_inactive || step.standardizer.is_some() || !step.options.is_empty() {
                step.build()?;
            }
        }
        let orders: Vec<u64> = self.active().filter_map(|step| step.order).collect();
        let tie = orders.windows(2).find(|pair| pair[0] == pair[1]);
        let warn =
            |pair: &[u64]| format!("several rules have executionOrder {}; they run in the order written", pair[0]);
        Ok(tie.map(warn).into_iter().collect())
    }
}

impl StepSettings {
    pub fn build(&self) -> Result<Standardizer> {
        let name = self.standardizer.as_deref().ok_or_else(|| Error::config("`ruleConfig` names no `standardizer`"))?;
        Standardizer::new(name, &self.options)
    }
}

impl StandardizeSettings {
    /// Adds steps that run after a column's own. Where all of them have an `executionOrder`, that decides.
    pub fn append(&mut self, later: StandardizeSettings) {
        for (column, added) in later.chains {
            let Some((_, chain)) = self.chains.iter_mut().find(|(other, _)| *other == column) else {
                self.chains.push((column, added));
                continue;
            };
            chain.steps.extend(added.steps);
            if chain.steps.iter().all(|step| step.order.is_some()) {
                chain.steps.sort_by_key(|step| step.order);
            }
        }
    }

    /// Refuses what is wrong whatever the file holds. Returns warnings.
    pub fn check(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for (column, chain) in &self.chains {
            let setting = format!("standardize: column {}", quoted(column));
            let found = chain.check().map_err(|error| error.within(&setting))?;
            warnings.extend(found.iter().map(|warning| format!("{setting}: {warning}")));
        }
        Ok(warnings)
    }
}

/// A standardizing rule in the long form.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "StandardizeRule")]
struct LongRule {
    /// The column.
    attribute_def_id: String,
    #[allow(dead_code, reason = "it has one value, and is read only to refuse others")]
    rule_type: RuleType,
    #[serde(default)]
    rule_config: RuleConfig,
    /// A column's rules run from the lowest to the highest.
    #[serde(default)]
    execution_order: u64,
    /// `false` skips the rule.
    is_active: Option<bool>,
    /// Anything; the report echoes it.
    #[serde(default)]
    metadata: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RuleType {
    Standardize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct RuleConfig {
    standardizer: Option<String>,
    #[schemars(with = "Option<ByColumn<Scalar>>")]
    options: Option<ByColumn<String>>,
}

const LONG_RULE_KEYS: [&str; 6] =
    ["attributeDefId", "ruleType", "ruleConfig", "executionOrder", "isActive", "metadata"];

impl LongRule {
    fn into_step(self) -> (String, StepSettings) {
        let step = StepSettings {
            standardizer: self.rule_config.standardizer,
            options: self.rule_config.options.unwrap_or_default().0,
            order: Some(self.execution_order),
            is_inactive: self.is_active == Some(false),
            metadata: self.metadata,
        };
        (self.attribute_def_id, step)
    }
}

/// A mapping whose first key has been read already.
struct Resumed<A> {
    first_key: Option<String>,
    rest: A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Resumed<A> {
    type Error = A::Error;

    fn next_key_seed<K: de::DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        match self.first_key.take() {
            Some(key) => seed.deserialize(de::value::StringDeserializer::new(key)).map(Some),
            None => self.rest.next_key_seed(seed),
        }
    }

    fn next_value_seed<V: de::DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.rest.next_value_seed(seed)
    }
}

/// A chain as written: a name, a name with options, a long rule, or a list of those.
#[derive(Default)]
struct Written {
    /// Each with the column that it names, if it is a long rule.
    steps: Vec<(Option<String>, StepSettings)>,
}

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Written, D::Error> {
        deserializer.deserialize_any(Written::default())
    }
}

impl Written {
    fn short(name: String, options: Options) -> Written {
        Written { steps: vec![(None, StepSettings { standardizer: Some(name), options, ..StepSettings::default() })] }
    }
}

impl<'de> Visitor<'de> for Written {
    type Value = Written;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a standardizer's name, a mapping from one name to its options, or a list of these")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Written, E> {
        Ok(Written::short(name.to_owned(), Options::new()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Written, A::Error> {
        let key: String = entries.next_key()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
        if LONG_RULE_KEYS.contains(&key.as_str()) {
            let entries = MapAccessDeserializer::new(Resumed { first_key: Some(key), rest: entries });
            let (column, step) = LongRule::deserialize(entries)?.into_step();
            return Ok(Written { steps: vec![(Some(column), step)] });
        }
        let options: Option<ByColumn<String>> = entries.next_value()?;
        if let Some(other) = entries.next_key::<String>()? {
            let (key, other) = (quoted(&key), quoted(&other));
            return Err(de::Error::custom(format!("{key} and {other} share a step; give each its own list item")));
        }
        Ok(Written::short(key, options.unwrap_or_default().0))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Written, A::Error> {
        while let Some(item) = items.next_element::<Written>()? {
            self.steps.extend(item.steps);
        }
        Ok(self)
    }
}

/// Reads a chain by itself, in either form.
impl<'de> Deserialize<'de> for ChainSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<ChainSettings, D::Error> {
        let (columns, mut steps): (Vec<_>, Vec<_>) = Written::deserialize(deserializer)?.steps.into_iter().unzip();
        if columns.array_windows().any(|[one, next]| one != next) {
            return Err(de::Error::custom("the steps of a chain must be in one form, and for one column"));
        }
        steps.sort_by_key(|step| step.order);
        Ok(ChainSettings { steps })
    }
}

impl<'de> Deserialize<'de> for StandardizeSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<StandardizeSettings, D::Error> {
        deserializer.deserialize_any(StandardizeSettings::default())
    }
}

impl<'de> Visitor<'de> for StandardizeSettings {
    type Value = StandardizeSettings;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping from columns to standardizers, or a list of rules")
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<StandardizeSettings, A::Error> {
        let chains = ByColumn::<ChainSettings>::from_entries(entries)?.0;
        if chains.iter().flat_map(|(_, chain)| &chain.steps).any(|step| step.order.is_some()) {
            return Err(de::Error::custom("rules with `attributeDefId` go in a list directly under `standardize`"));
        }
        Ok(StandardizeSettings { chains })
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, items: A) -> Result<StandardizeSettings, A::Error> {
        let mut places = std::collections::HashMap::new();
        for rule in Vec::<LongRule>::deserialize(SeqAccessDeserializer::new(items))? {
            let (column, step) = rule.into_step();
            let place = *places.entry(column.clone()).or_insert_with(|| {
                self.chains.push((column, ChainSettings::default()));
                self.chains.len() - 1
            });
            self.chains[place].1.steps.push(step);
        }
        self.chains.iter_mut().for_each(|(_, chain)| chain.steps.sort_by_key(|step| step.order));
        Ok(self)
    }
}

impl JsonSchema for StandardizeSettings {
    fn schema_name() -> Cow<'static, str> {
        "Standardize".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let name = json_schema!({ "enum": STANDARDIZERS.iter().map(|info| info.name).collect::<Vec<_>>() });
        let with_options = json_schema!({
            "type": "object",
            "minProperties": 1,
            "maxProperties": 1,
            "propertyNames": name,
            "additionalProperties": generator.subschema_for::<Option<ByColumn<Scalar>>>(),
        });
        let step = json_schema!({ "anyOf": [name, with_options] });
        let chain = json_schema!({ "anyOf": [step, { "type": "array", "minItems": 1, "items": step }] });
        json_schema!({
            "description": "Standardizers for each column, as a mapping or as a list of rules.",
            "anyOf": [
                { "type": "object", "additionalProperties": chain },
                { "type": "array", "items": generator.subschema_for::<LongRule>() },
            ],
        })
    }
}
