-- DuckDB divides decimals as floats, so this counts in whole units of 1e-18 and rounds halves up.
CREATE MACRO divide_rounded(a, b) AS (2 * a + b) // (2 * b);
CREATE MACRO mean_units(cents, n) AS divide_rounded(cents * 10_000_000_000_000_000, n);
-- Long division, nine places at a time, to stay inside 128 bits.
CREATE MACRO quotient_units(a, b) AS a * 1_000_000_000 // b * 1_000_000_000 + divide_rounded(a * 1_000_000_000 % b * 1_000_000_000, b);
CREATE MACRO from_units(units) AS units::DECIMAL(38, 0) * 0.000000000000000001;

-- A window is the running total at its row, less that at the last row one size old or older.
CREATE TABLE running AS
SELECT *, sum((100 * Value)::BIGINT) OVER (PARTITION BY CustomerID ORDER BY Place) AS Cents FROM payments;
CREATE TABLE instants AS
SELECT CustomerID, Time, max(Place) AS Place, arg_max(Cents, Place) AS Cents FROM running GROUP BY CustomerID, Time;

CREATE TABLE answer AS
WITH windows AS MATERIALIZED (
  SELECT p.*,
    p.Cents - coalesce(week.Cents, 0) AS Cents7, p.Place - coalesce(week.Place, 0) AS Count7,
    p.Cents - coalesce(month.Cents, 0) AS Cents31, p.Place - coalesce(month.Place, 0) AS Count31,
    coalesce(week.Time = p.Time - INTERVAL 7 DAYS OR month.Time = p.Time - INTERVAL 31 DAYS, false) AS OneSizeOld
  FROM running p
  ASOF LEFT JOIN instants week ON p.CustomerID = week.CustomerID AND p.Time - INTERVAL 7 DAYS >= week.Time
  ASOF LEFT JOIN instants month ON p.CustomerID = month.CustomerID AND p.Time - INTERVAL 31 DAYS >= month.Time
  WHERE Tied OR OneSizeOld OR Cents7 / Count7 > 1.14 * Cents31 / Count31 -- Long division is slow: spare it the rows far below.
), means AS MATERIALIZED (
  SELECT *, mean_units(Cents7, Count7) AS Units7, mean_units(Cents31, Count31) AS Units31 FROM windows
)
SELECT *, from_units(Units7) AS Mean7, from_units(Units31) AS Mean31,
  from_units(quotient_units(greatest(Units7 - Units31, 0), Units31)) AS Trend,
  Trend > 0.15 AS Emitted,
  Tied OR OneSizeOld OR abs(Trend - 0.15) < 1e-12 AS Edge
FROM means;
