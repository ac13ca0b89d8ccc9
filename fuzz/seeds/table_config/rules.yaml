type: tabular
source: a.csv
target: b.csv
keys: [id]
standardize:
  - {attributeDefId: place, ruleType: standardize, ruleConfig: {standardizer: address}, executionOrder: 1}
cleanse: {rules: [{condition: excel_error, action: null}, {fields: [amount], condition: negative, action: positive}]}
normalization:
  amount: [{op: mul, args: [amount, 3]}, {op: div, args: [fee]}, {op: round, args: [-1]}]
  date: [{op: date_format, args: [date, '%Y-%m-%d', '%d %b %y']}]
  name: [{op: coalesce, args: [name, ref]}, {op: concat, args: ['-', id]}, {op: substr, args: [2, 5]}, {op: upper}]
  side: [{op: map, args: [side, C, credit]}]
sides:
  target:
    csv: {thousands: ',', encoding: windows-1252}
    standardize: {name: [name, nickname_expand], place: {phone: {default_country: US}}}
