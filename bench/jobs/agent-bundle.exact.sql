SELECT ID, 10 AS Count FROM payments QUALIFY row_number() OVER (ORDER BY Time) % 10 = 0
