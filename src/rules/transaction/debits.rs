//! Catches a debit column that carries its own minus, where credit minus debit would turn every payment around.

use super::{AmountColumns, TransactionSettings};
use crate::error::{Error, Result, quoted};
use crate::value::Sign;

/// Counts the signs of a source's debit cells. Workers count apart and merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebitTally {
    negative: u64,
    positive: u64,
}

impl DebitTally {
    /// Takes a transaction's `debit_sign`.
    #[inline]
    pub fn add(&mut self, debit_sign: Sign) {
        self.negative += u64::from(debit_sign == Sign::Negative);
        self.positive += u64::from(debit_sign == Sign::Positive);
    }

    pub fn merge(&mut self, other: DebitTally) {
        self.negative += other.negative;
        self.positive += other.positive;
    }

    /// Once all rows are counted: fails if most debits are negative and `debit_is_signed` is unset.
    pub fn check(&self, settings: &TransactionSettings) -> Result<()> {
        match &settings.amount {
            AmountColumns::DebitCredit { debit_col, debit_is_signed: None, .. } if self.negative > self.positive => {
                let (name, total) = (quoted(debit_col), self.negative + self.positive);
                let message = format!("column {name}: {} of {total} debits are negative", self.negative);
                let help = "set debit_is_signed: true if payments carry their own minus, or false if these are refunds";
                Err(Error::bad_row(message).with_help(help))
            }
            _ => Ok(()),
        }
    }
}
