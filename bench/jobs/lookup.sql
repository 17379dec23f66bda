SELECT ID, Segment FROM payments JOIN 'customers.csv' USING (CustomerID) WHERE Value > Ceiling
