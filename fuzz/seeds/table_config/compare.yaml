type: tabular
source: a.csv
target: b.csv
keys: [id, ccy]
column_mapping: {place: place}
compare: {case_insensitive: true, normalize_nulls: ['NULL', '#N/A'], exclude_columns: [side]}
tolerance: {amount: 0.01}
string_rules:
  name: [trim, {phonetic: soundex}]
  ref: [{regex_extract: {pattern: '(\d+)', group: 1}}, contains]
filters:
  exclude_keys: [{id: 5, ccy: ~}]
  row_filters: {apply_to: target, rules: [{column: place, op: equals, value: x}]}
csv: {delimiter: ',', header: true, footer_starts: Total}
duplicate_keys: pair
output: {include_column_stats: false}
