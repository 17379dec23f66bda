SELECT ID, Segment, Ceiling - Value AS Headroom FROM payments JOIN 'customers.csv' USING (CustomerID) WHERE Headroom > 0
