//! ISO 4217 codes and the size of their minor units.

use std::sync::LazyLock;

const CODE_COUNT: usize = 26 * 26 * 26;

/// Every three-letter word, so that a look-up is one load. Built on first use.
static BY_CODE: LazyLock<Box<[Option<Currency>]>> = LazyLock::new(|| {
    let mut table = vec![None; CODE_COUNT];
    for currency in (0..1000).filter_map(iso_currency::Currency::from_numeric) {
        if let Some(slot) = slot_of(currency.code()) {
            table[slot] = Some(Currency(currency));
        }
    }
    table.into()
});

#[inline]
fn slot_of(code: &str) -> Option<usize> {
    let letters = <[u8; 3]>::try_from(code.as_bytes()).ok()?.map(|byte| usize::from((byte | 0x20).wrapping_sub(b'a')));
    let [first, second, third] = letters;
    (first < 26 && second < 26 && third < 26).then(|| (first * 26 + second) * 26 + third)
}

/// A currency that ISO 4217 lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Currency(iso_currency::Currency);

impl Currency {
    /// Minor units to the major unit where nothing says otherwise.
    pub const DEFAULT_MULTIPLIER: i64 = 100;

    /// The currency with this code, in any case.
    #[inline]
    pub fn from_code(code: &str) -> Option<Currency> {
        slot_of(code).and_then(|slot| BY_CODE[slot])
    }

    /// A code as someone may have typed it: with a full stop after it, or in full-width letters. Taken for a currency
    /// of its own, such a row would never pair.
    pub fn from_typed(text: &str) -> Option<Currency> {
        const FULL_WIDTH_OFFSET: u32 = 'Ａ' as u32 - 'A' as u32;
        let narrow = |letter: char| {
            u8::try_from(letter).or(u8::try_from(u32::from(letter).wrapping_sub(FULL_WIDTH_OFFSET))).ok()
        };
        let mut letters = text.strip_suffix('.').unwrap_or(text).chars().map(narrow);
        let code = [letters.next()??, letters.next()??, letters.next()??];
        Currency::from_code(str::from_utf8(&code).ok().filter(|_| letters.next().is_none())?)
    }

    /// The code, in capitals.
    #[inline]
    pub fn code(self) -> &'static str {
        self.0.code()
    }

    /// Minor units to the major unit: 100 for `USD`, 1 for `JPY`, 1000 for `BHD`. Gold and the like have none.
    #[inline]
    pub fn multiplier(self) -> Option<i64> {
        const POWERS: [i64; 5] = [1, 10, 100, 1000, 10_000];
        POWERS.get(usize::from(self.0.exponent()?)).copied()
    }

    /// [`Currency::multiplier`] by code.
    #[inline]
    pub fn multiplier_of(code: &str) -> Option<i64> {
        Currency::from_code(code)?.multiplier()
    }
}
