# March's bank statement against the cash account of the ledger.
version: 1

sources:
  bank:
    file_pattern: bank.csv # as downloaded: the title lines need no setting
    parser:
      date_col: Date
      date_layout: "%d/%m/%Y"
      debit_col: Paid out
      credit_col: Paid in
      thousands: ","
      ref_col: Reference
      name_col: Description

  ledger:
    file_pattern: ledger.csv
    parser:
      date_col: posted
      date_layout: "%Y-%m-%d"
      amount_col: amount
      currency_col: currency
      ref_col: document
      name_col: counterparty

pairs:
  month_end:
    left: bank
    right: ledger
    date_window: 3d # a payment may clear after a weekend
