SELECT CustomerID, Segment FROM 'customers.csv' ANTI JOIN (FROM payments WHERE Value > 300) USING (CustomerID)
