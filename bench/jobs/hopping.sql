SELECT CustomerID, make_timestamp(Hop * 21_600_000_000) AS WindowStart, WindowStart + INTERVAL 1 DAY AS WindowEnd, count(*) AS Count, sum(Value) AS Total
FROM (SELECT CustomerID, Value, epoch_us(Time) // 21_600_000_000 - unnest([0, 1, 2, 3]) AS Hop FROM payments)
GROUP BY CustomerID, Hop
HAVING Total > 300.005
