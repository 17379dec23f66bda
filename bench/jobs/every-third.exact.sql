CREATE TABLE answer AS
SELECT CustomerID, count(*) AS Count, sum(Value) AS Total, count(*) = 3 AS Emitted, false AS Edge
FROM payments
GROUP BY CustomerID, (Place - 1) // 3;
