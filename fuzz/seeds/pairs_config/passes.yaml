version: 1
timezone: UTC
sources:
  a: &a
    file_pattern: '*.csv'
    parser: {date_col: date, date_layout: 2006-01-02, amount_col: amount, currency_col: ccy, ref_col: ref, name_col: name}
  b: *a
  c: {<<: *a}
pairs:
  main:
    left: a
    rights: [b, c]
    date_window: 3d
    amount_tolerance_minor: 1
    name_match_threshold: 0.4
    result_mode: exceptions_only
    passes:
      - type: reversals
      - type: reference_one_to_one
      - {type: one_to_many, group_by: name, amount_tolerance_pct: 1.5}
      - {type: subset_sum, max_candidates: 5, max_subset_size: 3, timeout_ms: 9, candidate_filters: {same_sign: false}}
      - {type: name_tokens_one_to_one, phonetic: soundex}
      - {type: amount_date, date_window: 0d}
index: {backend: auto, max_memory_mb: 64, partition_count: 2}
