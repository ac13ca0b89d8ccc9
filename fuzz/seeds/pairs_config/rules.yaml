version: 1
sources:
  a:
    file_pattern: a.csv
    standardize: {name: [unicode_fold, uppercase], ref: {strip: {pattern: '\D'}}}
    cleanse: {rules: [{fields: [fee], condition: zero, action: replace, value: 1}]}
    normalization:
      net: [{op: sub, args: [amount, fee]}, {op: round, args: [2]}]
    row_filters: {mode: exclude, rules: [{column: id, op: in, values: [5]}]}
    parser:
      date_col: date
      date_layout: ['%d/%m/%Y', '%Y-%m-%d']
      tz: Europe/Berlin
      amount_col: amount
      sign_col: side
      sign_values: {negative: [D], positive: [C]}
      ref_col: ref
      group_col: name
      duplicate_policy: latest
      financials:
        gross_col: amount
        net_col: net
        fields: {fee: fee}
        expectations: {fee: {fixed_plus_percentage: {fixed: 30, percentage: {base: gross, rate: 2.9}}}}
  b:
    file_pattern: b.csv
    parser: {date_col: 2, date_layout: 2006-01-02, debit_col: 4, credit_col: 3, header: false, skip_rows: 1,
      ref_col: 7, ref_pattern: '(\d+)', multiplier: 100, thousands: ',', on_bad_row: reject, files_overlap: true}
pairs:
  main: {left: a, right: b, name_mode: tokens}
