CREATE TABLE answer AS
SELECT CustomerID, date_trunc('day', Time) AS WindowStart, WindowStart + INTERVAL 1 DAY AS WindowEnd,
  count(*) AS Count, sum(Value) AS Total, max(Value) AS Largest, true AS Emitted, false AS Edge
FROM payments
GROUP BY CustomerID, WindowStart;
