SELECT ID, lag(ID) OVER customer AS Probe
FROM payments WHERE Value < 20 OR Value > 100
WINDOW customer AS (PARTITION BY CustomerID ORDER BY Time)
QUALIFY Value > 100 AND lag(Value) OVER customer < 20 AND Time - lag(Time) OVER customer < INTERVAL 3 DAYS
