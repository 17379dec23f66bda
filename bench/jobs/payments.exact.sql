-- The input for the exact queries. Each of them makes a table `answer`: the job's columns, whether the row is
-- Emitted, and whether it is on an Edge where the timed query may differ.
CREATE TABLE payments AS
SELECT *, row_number() OVER (PARTITION BY CustomerID ORDER BY Time, ID[2:]::BIGINT) AS Place, -- Ids rise with the lines.
  count(*) OVER (PARTITION BY CustomerID, Time) > 1 AS Tied
FROM read_json('payments.jsonl', format = 'newline_delimited', columns = {
  ID: 'VARCHAR', CustomerID: 'VARCHAR', Value: 'DECIMAL(18, 2)', Time: 'TIMESTAMP', Country: 'VARCHAR', Merchant: 'VARCHAR'});
