WITH marked AS (
  SELECT CustomerID, Time, Value, Time - lag(Time) OVER (PARTITION BY CustomerID ORDER BY Time) >= INTERVAL 1 DAY AS Opens FROM payments
), numbered AS (
  SELECT *, sum((Opens IS TRUE)::INTEGER) OVER (PARTITION BY CustomerID ORDER BY Time ROWS UNBOUNDED PRECEDING) AS Number FROM marked
)
SELECT CustomerID, min(Time) AS WindowStart, max(Time) + INTERVAL 1 DAY AS WindowEnd, count(*) AS Count, sum(Value) AS Total
FROM numbered
GROUP BY CustomerID, Number
HAVING Total > 300.005
