-- Holds an output against kept.answer. check.go fills in the words that start with a dollar sign.
CREATE MACRO near(a, b) AS a IS NULL AND b IS NULL OR abs(a::DOUBLE - b) <= 1e-9 * greatest(abs(b), 1);

-- DuckDB reads JSON numbers as floats. Quoting them first keeps every digit.
CREATE TABLE output AS
SELECT unnest(from_json(regexp_replace(line, '":(-?[0-9][-+.0-9eE]*)', '":"\1"', 'g'), $structure)$member)
FROM read_csv($output, columns = {line: 'VARCHAR'}, delim = '\t', quote = '', header = false, auto_detect = false);

-- Rows that differ only in their numbers are paired in the order of those, each once.
CREATE MACRO paired(name) AS TABLE
SELECT *, hash($labels) AS Identity, row_number() OVER (PARTITION BY hash($labels) ORDER BY $numbers) AS Copy, $edge AS Edge
FROM query_table(name);

SELECT (SELECT count(*) FROM kept.answer) AS Rows, count(*) AS Wrong, any_value(concat('exact  ', x, chr(10), 'output ', o)) AS Example
FROM paired('kept.answer') x FULL JOIN paired('output') o ON x.Identity = o.Identity AND x.Copy = o.Copy
WHERE ($same) IS NOT TRUE AND (o.Copy IS NULL AND x.Edge OR x.Copy IS NULL AND o.Edge) IS NOT TRUE;
