-- Holds both outputs against `answer`, row by row. check.go fills in the words that start with a dollar sign.
CREATE TABLE exact AS SELECT $exact FROM answer WHERE Emitted;

-- DuckDB reads JSON numbers as floats. Quoting them first keeps every digit.
CREATE TABLE eddy AS
SELECT $casts FROM (
  SELECT from_json(regexp_replace(line, '":(-?[0-9.]+)', '":"\1"', 'g'), '{"data": {$texts}}').data AS data
  FROM read_csv('$eddy', columns = {line: 'VARCHAR'}, delim = '\t', quote = '', header = false, auto_detect = false));

CREATE TABLE timed AS FROM read_json('$duckdb', format = 'newline_delimited', columns = {$floats});

-- Rows of the same identity are numbered, so that each is paired once.
CREATE MACRO paired(name) AS TABLE
SELECT *, concat_ws(' ', $identity) AS Identity, row_number() OVER (PARTITION BY $identity) AS Copy FROM query_table(name);
CREATE TABLE differences AS
SELECT coalesce(t.Identity, x.Identity) IN (SELECT concat_ws(' ', $identity) FROM answer WHERE Edge) AS Edge
FROM paired(timed) t FULL JOIN paired(exact) x ON t.Identity = x.Identity AND t.Copy = x.Copy
WHERE ($near) IS NOT TRUE;

SELECT (SELECT count(*) FROM exact) AS Rows,
  (SELECT count(*) FROM (FROM exact EXCEPT ALL FROM eddy)) AS Missing,
  (SELECT count(*) FROM (FROM eddy EXCEPT ALL FROM exact)) AS Extra,
  (SELECT count(*) FROM differences WHERE Edge) AS Edges,
  (SELECT count(*) FROM differences WHERE Edge IS NOT TRUE) AS Unexplained;
