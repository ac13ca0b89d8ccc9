# Did every account reach the new system unchanged? In this folder: tieout run job.yaml
type: tabular
source: legacy.csv
target: new.csv
keys: [account]

column_mapping:                   # source name: target name
  account: account_id
  opened: opened_on
ignore_columns: [migrated_at]

normalization:                    # bring the source into the target's form
  holder: [{op: concat, args: [first_name, " ", last_name]}]
  status: [{op: map, args: [status, A, active, C, closed, F, frozen]}]
  balance: [{op: div, args: [balance_cents, 100]}]
  opened: [{op: date_format, args: [opened, "%d/%m/%Y", "%Y-%m-%d"]}]

string_rules:
  account: [{regex_extract: {pattern: 'ACC-(\d+)'}}]
  holder: [case_insensitive]
  branch: [contains]
tolerance:
  balance: 0.01

filters:
  row_filters:                    # test accounts were not migrated
    apply_to: source
    rules: [{column: status, op: equals, value: T}]
