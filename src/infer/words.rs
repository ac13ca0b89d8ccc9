//! What headings and marker cells commonly say, in the languages of most bank exports.

/// The date on which a row was booked.
pub const BOOKED: &str = "posted posting booked booking buchungstag buchungsdatum boekdatum completed operation";
pub const DATE: &str = "date datum dátum data fecha day created time timestamp";
pub const OTHER_DATE: &str = "value valuta valutadatum wertstellung valeur due birth expiry updated modified available";

pub const AMOUNT: &str =
    "amount amt betrag umsatz montant importe importo bedrag belopp beløb beløp kwota összeg částka";
pub const MAYBE_AMOUNT: &str = "value valor total sum summe net gross netto brutto paid";
pub const NOT_AMOUNT: &str = "balance saldo solde kontostand running fee fees tax vat rate price quantity qty percent \
    id no nr number account konto code year zip phone ref reference referenz";
pub const MINOR_UNITS: &str = "cents minor pence";
pub const DEBIT: &str = "debit debits débit debet dr out outflow withdrawal withdrawals spent soll belastung ausgang \
    cargo debe addebiti uscite af";
pub const CREDIT: &str = "credit credits crédit kredit cr in inflow deposit deposits received haben gutschrift eingang \
    abono haber accrediti entrate bij";

/// Each negative marker with its positive one.
pub const SIGNS: [(&str, &str); 13] = [
    ("d", "c"),
    ("dr", "cr"),
    ("db", "cr"),
    ("debit", "credit"),
    ("débit", "crédit"),
    ("debet", "credit"),
    ("dbit", "crdt"),
    ("s", "h"),
    ("soll", "haben"),
    ("af", "bij"),
    ("out", "in"),
    ("withdrawal", "deposit"),
    ("-", "+"),
];

pub const CURRENCY: &str = "currency ccy curr währung waehrung devise moneda divisa munt";
pub const REFERENCE: &str = "reference ref referenz référence referencia riferimento kenmerk invoice";
pub const NAME: &str = "name payee payer merchant customer counterparty partner vendor supplier beneficiary naam nom \
    empfänger auftraggeber";
pub const NARRATIVE: &str = "description memo narrative details text libellé verwendungszweck omschrijving concepto";

/// A footer whose amount is the sum of the rows.
pub const TOTAL: &str = "total totals totaal totale sum summe gesamt gesamtsumme grand";
/// A footer whose amount is something else.
pub const BALANCE: &str = "balance closing opening ending saldo endsaldo anfangssaldo kontostand solde count rows";
/// The state of a row that never moved money.
pub const UNSETTLED: &str = "pending reverted failed declined cancelled canceled void voided rejected";

/// The words of `text` in lower case. `txnRef` and `txn_ref` both have two.
pub fn split(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for letter in text.chars() {
        if follows_lower && letter.is_uppercase() || !letter.is_alphabetic() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase().filter(|letter| letter.is_alphabetic()));
        follows_lower = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether any word of `text` is in `list`.
pub fn mentions(text: &str, list: &str) -> bool {
    split(text).iter().any(|word| is_among(word, list))
}
