//! A row as the passes see it, and the small numbers that stand for currencies.

use std::sync::Mutex;

use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};

use crate::error::{Error, quoted};
use crate::rules::transaction::Transactions;
use crate::short;
use crate::simd;
use crate::source::RowId;
use crate::value::Date;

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

/// The items of a batch, with a list for each field.
#[derive(Clone, Copy, Default)]
pub struct Items<'a> {
    pub ids: &'a [RowId],
    pub amounts: &'a [i64],
    pub currencies: &'a [CurrencyId],
    dates: &'a [Date],
}

impl<'a> Items<'a> {
    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Item> + use<'a> {
        let (ids, len) = (self.ids, self.ids.len());
        let (amounts, currencies, dates) = (&self.amounts[..len], &self.currencies[..len], &self.dates[..len]);
        (0..len).map(move |at| Item {
            id: ids[at],
            amount: amounts[at],
            day: dates[at].day,
            currency: currencies[at],
            mark: 0,
        })
    }

    /// The items at `positions`.
    pub fn select(&self, positions: &[usize], scratch: &'a Bump) -> Items<'a> {
        Items {
            ids: short::select_in(scratch, self.ids, positions),
            amounts: short::select_in(scratch, self.amounts, positions),
            currencies: short::select_in(scratch, self.currencies, positions),
            dates: short::select_in(scratch, self.dates, positions),
        }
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
    known: hashbrown::HashMap<String, CurrencyId>,
}

impl<'c> CurrencyIds<'c> {
    pub fn new(shared: &'c Currencies) -> CurrencyIds<'c> {
        CurrencyIds { shared, known: hashbrown::HashMap::new() }
    }

    /// The item of each transaction, up to one whose currency is past the limits.
    #[inline(never)]
    pub fn make_items<'a>(
        &mut self,
        transactions: &Transactions<'a>,
        ids: &'a [RowId],
        scratch: &'a Bump,
    ) -> Items<'a> {
        const UNSEEN: CurrencyId = CurrencyId::MAX;
        let (money, mut by_position, mut count) = (&transactions.money, [UNSEEN; 256], 0);
        let currencies = scratch.alloc_slice_fill_copy(ids.len(), NO_CURRENCY);
        // Mostly all rows are one run.
        let run = if simd::are_alike(money.currencies) { ids.len().max(1) } else { 1 };
        for (currencies, positions) in currencies.chunks_exact_mut(run).zip(money.currencies.chunks_exact(run)) {
            let known = &mut by_position[usize::from(positions[0])];
            if *known == UNSEEN {
                let Some(currency) = self.look_up(money.currency(count)) else { break };
                *known = currency;
            }
            match currencies {
                [only] => *only = *known,
                all => all.fill(*known),
            }
            count += run;
        }
        Items {
            ids: &ids[..count],
            amounts: &money.amounts[..count],
            dates: &transactions.dates[..count],
            currencies: &currencies[..count],
        }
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
