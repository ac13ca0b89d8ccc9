# A shop's orders against two payment providers, and one provider's payouts against the bank.
version: 1

sources:
  orders:
    file_pattern: orders.csv
    parser:
      date_col: date
      date_layout: "%Y-%m-%d"
      amount_col: total
      ref_col: order
      name_col: customer
      duplicate_policy: keep # a cancellation repeats its order's number

  cards:
    file_pattern: cards.csv
    parser:
      date_col: created
      date_layout: "%Y-%m-%d"
      amount_col: gross
      ref_col: order
      name_col: cardholder
      financials:
        gross_col: gross
        net_col: net
        fields: { fee: fee }
        expectations:
          fee: # as agreed with the provider: 0.25 and 1.5%
            fixed_plus_percentage: { fixed: 25, percentage: { base: gross, rate: 1.5 } }

  wallet: # knows no order numbers
    file_pattern: wallet.csv
    parser: { date_col: date, date_layout: "%Y-%m-%d", amount_col: amount, name_col: payer }

  card_payouts: # the card file again, as the bank sees it: net amounts, by payout
    file_pattern: cards.csv
    parser: { date_col: created, date_layout: "%Y-%m-%d", amount_col: net, ref_col: payout, duplicate_policy: keep }

  bank:
    file_pattern: bank.csv
    parser: { date_col: date, date_layout: "%Y-%m-%d", amount_col: amount, ref_col: reference, name_col: text }

pairs:
  sales:
    left: orders
    rights: [cards, wallet]
    date_window: 2d
    passes:
      - type: reversals
      - type: reference_one_to_one
      - type: name_tokens_one_to_one
      - { type: amount_date, date_window: 0d }

  payouts:
    left: bank
    right: card_payouts
    date_window: 4d
    passes:
      - type: one_to_many
      - type: subset_sum # for a deposit that lost its reference
