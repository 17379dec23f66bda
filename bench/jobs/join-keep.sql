WITH numbered AS MATERIALIZED (
  SELECT ID, CustomerID, Value, sum((Value < 20)::INTEGER) OVER (PARTITION BY CustomerID ORDER BY Time ROWS UNBOUNDED PRECEDING)::BIGINT AS Small
  FROM payments WHERE Value < 20 OR Value > 200
)
SELECT large.ID, small.ID AS Earlier
FROM (SELECT ID, CustomerID, Small - unnest([0, 1, 2]) AS Small FROM numbered WHERE Value > 200) large
JOIN (FROM numbered WHERE Value < 20) small USING (CustomerID, Small)
