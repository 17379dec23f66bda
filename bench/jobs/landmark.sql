SELECT ID, row_number() OVER past AS Count, sum(Value) OVER past AS Total
FROM payments
WINDOW past AS (PARTITION BY CustomerID ORDER BY Time ROWS UNBOUNDED PRECEDING)
QUALIFY Value > 200
