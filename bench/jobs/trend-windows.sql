SELECT *, avg(Value) OVER week AS Mean7, avg(Value) OVER month AS Mean31, (Mean7 - Mean31) / Mean31 AS Trend
FROM payments
WINDOW week AS (PARTITION BY CustomerID ORDER BY Time RANGE under('7 days') PRECEDING),
  month AS (PARTITION BY CustomerID ORDER BY Time RANGE under('31 days') PRECEDING)
QUALIFY Trend > 0.15
