SELECT CustomerID, 3 AS Count, Value + lag(Value) OVER customer + lag(Value, 2) OVER customer AS Total
FROM payments
WINDOW customer AS (PARTITION BY CustomerID ORDER BY Time)
QUALIFY row_number() OVER customer % 3 = 0
