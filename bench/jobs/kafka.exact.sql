-- Keeps the exact query's rows for kafka.check.sql, and counts them: all, and those of the warm-up.
ATTACH 'exact.duckdb' AS kept;
CREATE OR REPLACE TABLE kept.exact AS
SELECT ID, CustomerID, Time, Country, Merchant, Value::DECIMAL(38, 18), Mean7, Mean31, Trend FROM answer WHERE Emitted;
SELECT count(*) AS Rows, count(*) FILTER (ID[2:]::BIGINT < getvariable('warm')) AS Warm FROM kept.exact;
