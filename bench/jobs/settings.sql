-- DuckDB may write its rows in any order, and holds amounts as floats. Eddy does neither.
SET preserve_insertion_order = false;
CREATE VIEW payments AS FROM read_json('payments.jsonl', format = 'newline_delimited', columns = {
  ID: 'VARCHAR', CustomerID: 'VARCHAR', Value: 'DOUBLE', Time: 'TIMESTAMP', Country: 'VARCHAR', Merchant: 'VARCHAR'});
