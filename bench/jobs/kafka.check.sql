-- Holds what a read-committed consumer saw against the exact query's rows, in every digit.
ATTACH 'exact.duckdb' AS kept (READ_ONLY);
CREATE TABLE seen AS
SELECT unnest(from_json_strict(regexp_replace(line, '":(-?[0-9.]+)', '":"\1"', 'g'), '{
  "ID": "VARCHAR", "CustomerID": "VARCHAR", "Time": "TIMESTAMP", "Country": "VARCHAR", "Merchant": "VARCHAR",
  "Value": "DECIMAL(38, 18)", "Mean7": "DECIMAL(38, 18)", "Mean31": "DECIMAL(38, 18)", "Trend": "DECIMAL(38, 18)"}'))
FROM read_csv('results.jsonl', columns = {line: 'VARCHAR'}, delim = '\t', quote = '', header = false, auto_detect = false);

SELECT (SELECT count(*) FROM (FROM kept.exact EXCEPT ALL FROM seen)) AS Missing,
  (SELECT count(*) FROM (FROM seen EXCEPT ALL FROM kept.exact)) AS Extra;
