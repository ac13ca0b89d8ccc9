//! A source's `parser`: the file's shape, and which columns make up a transaction.

use schemars::{JsonSchema, Schema};
use serde::Deserialize;

use super::problems::Place;
use super::scalars::{OneOrMany, filled, word};
use super::shape::with_shape_keys;
use crate::matching::plan::DuplicatePolicy;
use crate::rules::Extractor;
use crate::rules::financial::{FinancialSettings, Financials};
use crate::rules::transaction::{AmountColumns, SignColumn, TransactionSettings};
use crate::value::{DateFormat, Zone};

with_shape_keys! {
    /// How a file's rows are read as transactions. Column names match in any case.
    #[derive(Debug, Default, Deserialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    #[schemars(extend("required" = ["date_col", "date_layout"]), transform = allow_positions)]
    pub(super) struct Parser {
        /// The column of the date.
        #[serde(deserialize_with = "filled")]
        date_col: Option<String>,
        /// A Go layout such as `2006-01-02`, a pattern such as `%d/%m/%Y`, or a list of them to try in order.
        date_layout: Option<OneOrMany>,
        /// The IANA time zone in which dates are counted and printed. The default is the config's `timezone`.
        #[serde(deserialize_with = "filled")]
        tz: Option<String>,

        /// The column of the signed amount. Give this, or `debit_col` and `credit_col`.
        #[serde(deserialize_with = "filled")]
        amount_col: Option<String>,
        /// The column of money out. The amount is credit minus debit, and a blank is 0.
        #[serde(deserialize_with = "filled")]
        debit_col: Option<String>,
        /// The column of money in.
        #[serde(deserialize_with = "filled")]
        credit_col: Option<String>,
        /// Whether debits are written negative. Unset, a column of mostly negative debits is an error.
        debit_is_signed: Option<bool>,
        /// The column that gives the amount's direction, by `sign_values`.
        #[serde(deserialize_with = "filled")]
        sign_col: Option<String>,
        sign_values: Option<SignValues>,
        /// Turn every sign round, for books kept from the other side.
        invert_sign: Option<bool>,
        /// Minor units in one unit as written. By default it follows the row's currency, and is 100 without one.
        #[schemars(range(min = 1))]
        multiplier: Option<i64>,

        /// The column of the ISO 4217 code.
        #[serde(deserialize_with = "filled")]
        currency_col: Option<String>,
        /// The column of the payee or description.
        #[serde(deserialize_with = "filled")]
        name_col: Option<String>,
        /// The column of the reference.
        #[serde(deserialize_with = "filled")]
        ref_col: Option<String>,
        /// A regular expression whose first group, or whole match, within `ref_col` is the reference.
        #[serde(deserialize_with = "filled")]
        ref_pattern: Option<String>,
        /// The column by which duplicates are found. The default is the reference.
        #[serde(deserialize_with = "filled")]
        group_col: Option<String>,
        financials: Option<FinancialSettings>,

        /// The amount in the row that `footer_starts` finds must equal the sum of the rows.
        pub control_total: Option<bool>,

        /// What becomes of rows that share a group key. The default is `flag`.
        #[serde(deserialize_with = "word")]
        pub duplicate_policy: Option<DuplicatePolicy>,
        /// Downloads overlap: a transaction counts as often as the one file that holds it most often.
        pub files_overlap: Option<bool>,
        /// The default is `error`.
        #[serde(deserialize_with = "word")]
        pub on_bad_row: Option<OnBadRow>,
        /// Leave the row's cells out of the result.
        pub skip_raw: Option<bool>,
    }
}

/// What `sign_col` may hold, in any case. Any other value is an error.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SignValues {
    negative: Vec<String>,
    positive: Vec<String>,
}

/// What becomes of a row that cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum OnBadRow {
    /// The run stops.
    Error,
    /// The row is set aside in the file that `--rejects` names, and counts as an exception.
    Reject,
}

/// Without a header a column is a number, which the schema must allow although it is read as text.
fn allow_positions(schema: &mut Schema) {
    let properties = schema.get_mut("properties").and_then(|properties| properties.as_object_mut());
    for (_, column) in properties.into_iter().flatten().filter(|(key, _)| key.ends_with("_col")) {
        column["type"] = serde_json::json!(["string", "integer", "null"]);
    }
}

impl Parser {
    /// Every part is checked before any that failed ends the work.
    pub fn transaction(&self, default_zone: Option<&Zone>, place: &mut Place<'_>) -> Option<TransactionSettings> {
        self.check_companions(place);
        place.refuse_if(self.multiplier.is_some_and(|multiplier| multiplier < 1), "multiplier", "must be at least 1");
        let date_col = place.require("date_col", self.date_col.clone());
        let date_format = self.date_format(default_zone, place);
        let amount = self.amount_columns(place);
        let amount_format = self.shape().amounts(place);
        let sign = self.sign_col.clone().zip(self.sign_values.clone()).and_then(|(column, values)| {
            place.take("sign_values", SignColumn::new(column, values.negative, values.positive))
        });
        let ref_pattern =
            self.ref_pattern.as_deref().and_then(|pattern| place.take("ref_pattern", Extractor::first_group(pattern)));
        let financials = self.financials(place);
        Some(TransactionSettings {
            date_col: date_col?,
            date_format: date_format?,
            amount: amount?,
            sign,
            invert_sign: self.invert_sign.unwrap_or_default(),
            amount_format: amount_format?,
            multiplier: self.multiplier,
            currency_col: self.currency_col.clone(),
            name_col: self.name_col.clone(),
            ref_col: self.ref_col.clone(),
            ref_pattern,
            group_col: self.group_col.clone(),
            financials,
        })
    }

    /// Refuses each key that does nothing without another.
    fn check_companions(&self, place: &mut Place<'_>) {
        for (key, is_set, companion, has_companion) in [
            ("debit_col", self.debit_col.is_some(), "credit_col", self.credit_col.is_some()),
            ("credit_col", self.credit_col.is_some(), "debit_col", self.debit_col.is_some()),
            ("debit_is_signed", self.debit_is_signed.is_some(), "debit_col", self.debit_col.is_some()),
            ("sign_col", self.sign_col.is_some(), "sign_values", self.sign_values.is_some()),
            ("sign_values", self.sign_values.is_some(), "sign_col", self.sign_col.is_some()),
            ("ref_pattern", self.ref_pattern.is_some(), "ref_col", self.ref_col.is_some()),
            ("control_total", self.control_total == Some(true), "footer_starts", self.footer_starts.is_some()),
        ] {
            place.refuse_if(
                is_set && !has_companion && !place.was_cut(companion),
                key,
                format_args!("needs `{companion}`"),
            );
        }
    }

    fn date_format(&self, default_zone: Option<&Zone>, place: &mut Place<'_>) -> Option<DateFormat> {
        let zone = match &self.tz {
            Some(name) => place.take("tz", Zone::named(name)),
            None => default_zone.cloned(),
        };
        let layouts = place.require("date_layout", self.date_layout.as_ref())?;
        place.take("date_layout", DateFormat::new(layouts.as_slice(), zone))
    }

    fn amount_columns(&self, place: &mut Place<'_>) -> Option<AmountColumns> {
        if self.debit_col.is_none() && self.credit_col.is_none() {
            return place.require("amount_col", self.amount_col.clone()).map(AmountColumns::One);
        }
        for (key, is_set) in [("amount_col", self.amount_col.is_some()), ("sign_col", self.sign_col.is_some())] {
            place.refuse_if(is_set, key, "cannot stand beside `debit_col` and `credit_col`");
        }
        let (debit_col, credit_col) = self.debit_col.clone().zip(self.credit_col.clone())?;
        place.refuse_if(debit_col == credit_col, "credit_col", "is the same column as `debit_col`; use `amount_col`");
        Some(AmountColumns::DebitCredit { debit_col, credit_col, debit_is_signed: self.debit_is_signed })
    }

    fn financials(&self, place: &mut Place<'_>) -> Option<Financials> {
        let mut place = place.at("financials");
        let note = |problems: Vec<_>| {
            for (key, error) in problems {
                place.take::<()>(String::as_str(&key), Err(error));
            }
        };
        self.financials.as_ref()?.compile().map_err(note).ok()
    }
}
