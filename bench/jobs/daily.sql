SELECT CustomerID, Day::TIMESTAMP AS WindowStart, (Day + 1)::TIMESTAMP AS WindowEnd, count(*) AS Count, sum(Value) AS Total, max(Value) AS Largest
FROM (SELECT *, Time::DATE AS Day FROM payments)
GROUP BY CustomerID, Day
