  # The further fields of a nested payment.
  Device:
    type: object
    fields:
      Fingerprint: string
      Browser: string
      Place: {type: object, fields: {Latitude: float, Longitude: float, Trusted: bool}}
  Basket:
    type: list
    items:
      type: object
      fields: {Code: string, Title: string, Quantity: int, Price: decimal, Tags: {type: list, items: string}}
