-- DuckDB may write its rows in any order, and holds amounts as floats. Eddy does neither.
SET preserve_insertion_order = false;
CREATE VIEW payments AS FROM $reader, columns = {
  ID: 'VARCHAR', CustomerID: 'VARCHAR', Value: 'DOUBLE', Time: 'TIMESTAMP', Country: 'VARCHAR', Merchant: 'VARCHAR'});
COPY ($query) TO $output (FORMAT json);
