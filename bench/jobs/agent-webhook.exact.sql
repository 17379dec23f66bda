SELECT ID, Value FROM payments
