//! What rows mean: one at a time, and a batch of them by column.

use bumpalo::Bump;

use crate::rules::financial::{Check, FieldValue};
use crate::short;
use crate::value::{Cells, Date, Sign};

/// One row's meaning. Its text is trimmed, and empty where the source has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transaction<'a> {
    pub date: Date,
    /// In minor units.
    pub amount: i64,
    /// In capitals.
    pub currency: &'a str,
    pub reference: &'a str,
    pub name: &'a str,
    /// The `group_col` cell if that is set, else the reference.
    pub group_key: &'a str,
    /// Whether the amount had more decimals than its minor unit.
    pub was_rounded: bool,
    /// The sign of the debit cell as written, for a [`DebitTally`](super::DebitTally). Zero if there is no such column.
    pub debit_sign: Sign,
    /// In name order. Empty without `financials`.
    pub financials: &'a [FieldValue<'a>],
    /// One for each financial field in name order, and the settlement last.
    pub checks: &'a [Check<'a>],
}

/// The [`Transaction`]s of a batch, with a list for each field. Matching looks at few of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transactions<'a> {
    pub dates: &'a [Date],
    pub money: MoneyColumns<'a>,
    pub references: Cells<'a>,
    pub names: Cells<'a>,
    pub group_keys: Cells<'a>,
    /// Empty without `financials`.
    pub financials: &'a [(&'a [FieldValue<'a>], &'a [Check<'a>])],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct MoneyColumns<'a> {
    pub amounts: &'a [i64],
    /// For each row, a position in `currency_names`.
    pub currencies: &'a [u8],
    /// The first is empty. It may have names that no row has.
    pub currency_names: &'a [&'a str],
    pub were_rounded: &'a [bool],
    pub debit_signs: &'a [Sign],
}

impl<'a> Transactions<'a> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.dates.len()
    }

    pub fn is_empty(&self) -> bool {
        self.dates.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Transaction<'a> {
        let (financials, checks) = self.financials.get(at).copied().unwrap_or_default();
        Transaction {
            date: self.dates[at],
            amount: self.money.amounts[at],
            currency: self.money.currency(at),
            reference: self.references.text(at),
            name: self.names.text(at),
            group_key: self.group_keys.text(at),
            was_rounded: self.money.were_rounded[at],
            debit_sign: self.money.debit_signs[at],
            financials,
            checks,
        }
    }

    /// As [`Transactions::get`] for every row. A loop for each field keeps its list in registers.
    #[inline(never)]
    pub fn by_row(&self, scratch: &'a Bump) -> &'a [Transaction<'a>] {
        let (money, names) = (self.money, self.money.currency_names);
        let numbers = self.dates.iter().zip(money.amounts).zip(money.were_rounded).zip(money.debit_signs);
        let rows = short::collect_in(
            scratch,
            numbers.zip(money.currencies),
            |((((date, amount), was_rounded), debit_sign), &currency)| Transaction {
                date: *date,
                amount: *amount,
                currency: names[usize::from(currency)],
                was_rounded: *was_rounded,
                debit_sign: *debit_sign,
                ..Transaction::default()
            },
        );
        rows.iter_mut().zip(self.references.texts()).for_each(|(row, text)| row.reference = text);
        rows.iter_mut().zip(self.names.texts()).for_each(|(row, text)| row.name = text);
        rows.iter_mut().zip(self.group_keys.texts()).for_each(|(row, text)| row.group_key = text);
        rows.iter_mut().zip(self.financials).for_each(|(row, &lists)| (row.financials, row.checks) = lists);
        rows
    }

    /// The rows at `positions`.
    pub fn select(&self, positions: &[usize], scratch: &'a Bump) -> Transactions<'a> {
        let money = MoneyColumns {
            amounts: short::select_in(scratch, self.money.amounts, positions),
            currencies: short::select_in(scratch, self.money.currencies, positions),
            currency_names: self.money.currency_names,
            were_rounded: short::select_in(scratch, self.money.were_rounded, positions),
            debit_signs: short::select_in(scratch, self.money.debit_signs, positions),
        };
        Transactions {
            dates: short::select_in(scratch, self.dates, positions),
            money,
            references: self.references.select(positions, scratch),
            names: self.names.select(positions, scratch),
            group_keys: self.group_keys.select(positions, scratch),
            financials: short::select_in(scratch, self.financials, positions),
        }
    }
}

impl<'a> MoneyColumns<'a> {
    #[inline(always)]
    pub fn currency(&self, at: usize) -> &'a str {
        self.currency_names[usize::from(self.currencies[at])]
    }
}
