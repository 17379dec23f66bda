WITH windows AS MATERIALIZED (
  SELECT *, sum(Value) OVER week AS Total7, count(*) OVER week AS Count7, sum(Value) OVER month AS Total31, count(*) OVER month AS Count31
  FROM payments
  WINDOW week AS (PARTITION BY CustomerID ORDER BY Time RANGE under('7 days') PRECEDING),
    month AS (PARTITION BY CustomerID ORDER BY Time RANGE under('31 days') PRECEDING)
  QUALIFY Total7 / Count7 > 1.14 * Total31 / Count31 -- Long division is slow: spare it the rows far below.
), means AS MATERIALIZED (
  SELECT *, mean_units(Total7, Count7) AS Units7, mean_units(Total31, Count31) AS Units31 FROM windows
)
SELECT ID, CustomerID, Value, Time, Country, Merchant, from_units(Units7) AS Mean7, from_units(Units31) AS Mean31,
  from_units(quotient_units((Units7 - Units31), Units31)) AS Trend
FROM means
WHERE Trend > 0.15
