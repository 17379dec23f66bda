-- What the exact queries read.
CREATE VIEW payments AS FROM read_json($payments, format = 'newline_delimited', columns = {
  ID: 'VARCHAR', CustomerID: 'VARCHAR', Value: 'DECIMAL(18, 2)', Time: 'TIMESTAMP', Country: 'VARCHAR', Merchant: 'VARCHAR'});

-- DuckDB divides decimals as floats, so these count in whole units of 1e-18 and round halves up.
CREATE MACRO divide_rounded(a, b) AS (2 * a + b) // (2 * b);
CREATE MACRO mean_units(total, n) AS divide_rounded((100 * total)::HUGEINT * 10_000_000_000_000_000, n);
-- Long division, nine places at a time, to stay inside 128 bits.
CREATE MACRO quotient_units(a, b) AS a * 1_000_000_000 // b * 1_000_000_000 + divide_rounded(a * 1_000_000_000 % b * 1_000_000_000, b);
CREATE MACRO from_units(units) AS units::DECIMAL(38, 0) * 0.000000000000000001;
