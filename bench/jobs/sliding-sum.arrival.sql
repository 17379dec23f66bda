-- A payment gets the window as it stands: what has come so far, back from its customer's newest time.
WITH lines AS MATERIALIZED (SELECT *, row_number() OVER () AS Line FROM payments),
alerts AS (SELECT *, max(Time) OVER (PARTITION BY CustomerID ORDER BY Line) AS Newest FROM lines QUALIFY Value > 200)
SELECT a.ID, sum(p.Value) AS Result
FROM alerts a JOIN lines p ON p.CustomerID = a.CustomerID AND p.Line <= a.Line AND p.Time > a.Newest - INTERVAL 7 DAYS
GROUP BY a.ID
