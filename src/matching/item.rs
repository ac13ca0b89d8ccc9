//! A row as the passes see it, and the small numbers that stand for currencies.

use std::sync::Mutex;

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};

use crate::error::{Error, quoted};
use crate::rules::transaction::Transaction;
use crate::source::RowId;

const CURRENCY_BITS: u32 = 10;
const CURRENCIES_MAX: usize = (1 << CURRENCY_BITS) - 1;
const NAME_BYTES_MAX: usize = 64;
/// Makes every day of the years 0 to 9999 positive, and small enough for the bits that the currency leaves.
const DAY_BIAS: i32 = 800_000;

/// A currency's number in this run. It depends on which thread came first, so it may never decide an order.
pub type CurrencyId = u16;
pub const NO_CURRENCY: CurrencyId = 0;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Item {
    pub id: RowId,
    pub amount: i64,
    pub day: i32,
    pub currency: CurrencyId,
    /// For a pass's own use. Zero between passes.
    pub mark: u16,
}

impl Item {
    pub const BODY_BYTES: usize = 12;

    /// All but the id, as the index keeps it.
    #[inline(always)]
    pub fn body(&self) -> [u8; Item::BODY_BYTES] {
        let day_and_currency = ((self.day + DAY_BIAS) as u32) << CURRENCY_BITS | u32::from(self.currency);
        let mut body = [0; Item::BODY_BYTES];
        body[..8].copy_from_slice(&self.amount.to_le_bytes());
        body[8..].copy_from_slice(&day_and_currency.to_le_bytes());
        body
    }

    /// `body` may go on with more.
    #[inline(always)]
    pub fn from_body(id: RowId, body: &[u8]) -> Item {
        let day_and_currency: u32 = u32::from_le(bytemuck::pod_read_unaligned(&body[8..Item::BODY_BYTES]));
        Item {
            id,
            amount: i64::from_le(bytemuck::pod_read_unaligned(&body[..8])),
            day: (day_and_currency >> CURRENCY_BITS) as i32 - DAY_BIAS,
            currency: (day_and_currency & ((1 << CURRENCY_BITS) - 1)) as CurrencyId,
            mark: 0,
        }
    }

    /// A row without a currency pairs with any.
    #[inline(always)]
    pub fn may_pair_with(&self, other: &Item) -> bool {
        currencies_agree(self.currency, other.currency)
    }
}

#[inline(always)]
pub fn currencies_agree(one: CurrencyId, other: CurrencyId) -> bool {
    one == other || one == NO_CURRENCY || other == NO_CURRENCY
}

/// The currencies of a run, by id.
pub struct Currencies(Mutex<Vec<String>>);

impl Default for Currencies {
    fn default() -> Currencies {
        Currencies(Mutex::new(vec![String::new()]))
    }
}

impl Currencies {
    pub fn names(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// One worker's copy of the ids.
pub struct CurrencyIds<'c> {
    shared: &'c Currencies,
    /// Codes of three bytes that came lately, by a hash of them.
    recent: [(u32, CurrencyId); 256],
    known: hashbrown::HashMap<String, CurrencyId>,
}

impl<'c> CurrencyIds<'c> {
    pub fn new(shared: &'c Currencies) -> CurrencyIds<'c> {
        CurrencyIds { shared, recent: [(u32::MAX, NO_CURRENCY); 256], known: hashbrown::HashMap::new() }
    }

    /// The item of each transaction, up to one whose currency is past the limits.
    #[inline(never)]
    pub fn make_items<'a>(&mut self, transactions: &[Transaction], ids: &[RowId], scratch: &'a Bump) -> &'a mut [Item] {
        let items = scratch.alloc_slice_fill_copy(ids.len(), Item::zeroed());
        for (at, ((item, row), &id)) in items.iter_mut().zip(transactions).zip(ids).enumerate() {
            let Some(currency) = self.of(row.currency) else { return &mut items[..at] };
            *item = Item { id, amount: row.amount, day: row.date.day, currency, mark: 0 };
        }
        items
    }

    #[inline(always)]
    fn of(&mut self, name: &str) -> Option<CurrencyId> {
        let &[first, second, third] = name.as_bytes() else {
            return if name.is_empty() { Some(NO_CURRENCY) } else { self.look_up(name) };
        };
        let code = u32::from(u16::from_le_bytes([first, second])) | u32::from(third) << 16;
        let slot = (code.wrapping_mul(0x9e37_79b1) >> 24) as usize;
        if self.recent[slot].0 != code {
            self.recent[slot] = (code, self.look_up(name)?);
        }
        Some(self.recent[slot].1)
    }

    #[inline(never)]
    fn look_up(&mut self, name: &str) -> Option<CurrencyId> {
        self.known.get(name).copied().or_else(|| self.learn(name))
    }

    #[cold]
    fn learn(&mut self, name: &str) -> Option<CurrencyId> {
        let mut names = self.shared.0.lock().unwrap();
        let id = names.iter().position(|known| known == name).unwrap_or(names.len());
        if id > CURRENCIES_MAX || name.len() > NAME_BYTES_MAX {
            return None;
        }
        if id == names.len() {
            names.push(name.to_owned());
        }
        self.known.insert(name.to_owned(), id as CurrencyId);
        Some(id as CurrencyId)
    }
}

pub fn too_many_currencies(name: &str) -> Error {
    let message =
        format!("{} is past the limit of {CURRENCIES_MAX} currencies of {NAME_BYTES_MAX} bytes", quoted(name));
    Error::failed(message).with_help("check that `currency_col` names the column of currencies")
}
