SELECT ID, Value FROM payments WHERE Value > 200
