WITH RECURSIVE starts AS MATERIALIZED (
  SELECT CustomerID, Time, row_number() OVER customer AS Place, count(*) OVER week AS Count, sum(Value) OVER week AS Total
  FROM payments
  WINDOW customer AS (PARTITION BY CustomerID ORDER BY Time), week AS (customer RANGE BETWEEN CURRENT ROW AND under('7 days') FOLLOWING)
), windows AS (
  FROM starts WHERE Place = 1
  UNION ALL
  SELECT s.* FROM windows w JOIN starts s ON s.CustomerID = w.CustomerID AND s.Place = w.Place + w.Count
)
SELECT CustomerID, Time AS WindowStart, Time + INTERVAL 7 DAYS AS WindowEnd, Count, Total FROM windows WHERE Total > 300.005
