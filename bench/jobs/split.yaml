kind: strategy
name: Alert
from: Payment
steps:
  - split:
      Large: [{filter: Value > 200}]
      Abroad: [{filter: Country == "US" and Value > 100}]
emit:
  fields: {ID: ID, Path: Path}
