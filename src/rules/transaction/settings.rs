//! Which columns make up a transaction, and how they are written.

use crate::error::{Error, Result, quoted};
use crate::rules::Extractor;
use crate::rules::financial::Financials;
use crate::value::{AmountFormat, Currency, DateFormat, NameMatch};

/// The part of a source's `parser` that gives a row its meaning.
#[derive(Clone, Debug)]
pub struct TransactionSettings {
    pub date_col: String,
    pub date_format: DateFormat,
    pub amount: AmountColumns,
    pub sign: Option<SignColumn>,
    pub invert_sign: bool,
    pub amount_format: AmountFormat,
    /// Above zero. Unset, it follows each row's currency.
    pub multiplier: Option<i64>,
    pub currency_col: Option<String>,
    pub name_col: Option<String>,
    pub ref_col: Option<String>,
    pub ref_pattern: Option<Extractor>,
    pub group_col: Option<String>,
    pub financials: Option<Financials>,
}

/// Where the amount stands.
#[derive(Clone, Debug)]
pub enum AmountColumns {
    /// `amount_col`.
    One(String),
    /// Credit minus debit, or credit plus debit if the debits are signed. A blank is zero.
    DebitCredit { debit_col: String, credit_col: String, debit_is_signed: Option<bool> },
}

/// `sign_col` with its `sign_values`.
#[derive(Clone, Debug)]
pub struct SignColumn {
    pub(super) column: String,
    pub(super) negative: Vec<String>,
    pub(super) positive: Vec<String>,
}

impl SignColumn {
    /// Fails if there are no values, or one stands in both lists.
    pub fn new(column: String, negative: Vec<String>, positive: Vec<String>) -> Result<SignColumn> {
        if negative.is_empty() && positive.is_empty() {
            let help = "write, for example, {negative: [D], positive: [C]}";
            return Err(Error::config("no sign values are given").with_help(help));
        }
        match negative.iter().find(|value| positive.iter().any(|other| NameMatch::AnyCase.fits(value, other))) {
            Some(value) => Err(Error::config(format!("{} is both negative and positive", quoted(value)))),
            None => Ok(SignColumn { column, negative, positive }),
        }
    }
}

impl TransactionSettings {
    /// The two columns that every source has, with all else unset.
    pub fn new(date_col: impl Into<String>, date_format: DateFormat, amount: AmountColumns) -> TransactionSettings {
        TransactionSettings {
            date_col: date_col.into(),
            date_format,
            amount,
            sign: None,
            invert_sign: false,
            amount_format: AmountFormat::default(),
            multiplier: None,
            currency_col: None,
            name_col: None,
            ref_col: None,
            ref_pattern: None,
            group_col: None,
            financials: None,
        }
    }

    /// The configured column names, each once.
    pub fn columns(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.named_columns().into_iter().map(|(_, name)| name).filter(|name| seen.insert(*name)).collect()
    }

    /// Each setting that names a column, with that name.
    pub fn named_columns(&self) -> Vec<(&'static str, &str)> {
        let mut named = vec![("date_col", self.date_col.as_str())];
        match &self.amount {
            AmountColumns::One(name) => named.push(("amount_col", name)),
            AmountColumns::DebitCredit { debit_col, credit_col, .. } => {
                named.extend([("debit_col", debit_col.as_str()), ("credit_col", credit_col.as_str())]);
            }
        }
        let optional = [
            ("sign_col", self.sign.as_ref().map(|sign| &sign.column)),
            ("currency_col", self.currency_col.as_ref()),
            ("name_col", self.name_col.as_ref()),
            ("ref_col", self.ref_col.as_ref()),
            ("group_col", self.group_col.as_ref()),
        ];
        named.extend(optional.into_iter().filter_map(|(key, name)| Some((key, name?.as_str()))));
        named.extend(self.financials.iter().flat_map(Financials::columns).map(|name| ("financials", name)));
        named
    }

    /// To be asked if this source has rows without a currency, for each currency that they could be paired with.
    /// They are read in hundredths, which is wrong beside yen or dinars.
    pub fn check_bare_rows_may_meet(&self, currency: &str) -> Result<()> {
        match Currency::multiplier_of(currency) {
            Some(multiplier) if self.multiplier.is_none() && multiplier != Currency::DEFAULT_MULTIPLIER => {
                let message = format!(
                    "rows without a currency are read with multiplier 100, but would meet {currency}, which has {multiplier}"
                );
                let help =
                    format!("set multiplier: {multiplier} for the source without currencies, or its currency_col");
                Err(Error::bad_row(message).with_help(help))
            }
            _ => Ok(()),
        }
    }
}
