# Do the CRM and the ERP hold the same customers? In this folder: tieout run job.yaml
type: tabular
source: crm.csv
target: erp.csv
keys: [email]

standardize:                      # one spelling on both sides
  email: [{email: {strip_subaddress: true}}]
  name: [unicode_fold, nickname_expand, name]
  phone: [{phone: {default_country: US}}]
  address: [address]
  customer_since: [{date: {locale: en-US}}]

sides:
  source:
    cleanse:
      rules:
        - {fields: [email], condition: empty, action: skip_row}
        - {fields: [credit_limit], condition: excel_error, action: replace, value: 0}
  target:
    csv: {decimal: ",", thousands: "."}

string_rules:
  name: [{phonetic: double_metaphone}]   # Smith agrees with Smyth
tolerance:
  credit_limit: 0                 # compare as numbers
