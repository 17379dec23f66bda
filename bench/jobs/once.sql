WITH RECURSIVE large AS MATERIALIZED (
  SELECT ID, Value, CustomerID, row_number() OVER customer AS Place,
    Place + count(*) OVER (customer RANGE BETWEEN CURRENT ROW AND under('7 days') FOLLOWING) AS Next
  FROM payments WHERE Value > 50
  WINDOW customer AS (PARTITION BY CustomerID ORDER BY Time)
), emitted AS (
  FROM large WHERE Place = 1
  UNION ALL
  SELECT l.* FROM emitted e JOIN large l ON l.CustomerID = e.CustomerID AND l.Place = e.Next
)
SELECT ID, Value FROM emitted
