SELECT CustomerID, arg_max(Value, Time) AS Value FROM payments GROUP BY CustomerID
