-- Holds an output against kept.answer. check.go fills in the words that start with a dollar sign.
CREATE MACRO near(a, b) AS a IS NULL AND b IS NULL OR abs(a::DOUBLE - b) <= 1e-9 * greatest(abs(b), 1);

-- DuckDB reads JSON numbers as floats. Quoting them first keeps every digit, and text is compared faster than it is read.
CREATE MACRO with_numbers_quoted(line) AS regexp_replace(line, '":(-?[0-9][-+.0-9eE]*)', '":"\1"', 'g');
CREATE MACRO digits(n) AS if(contains(n::VARCHAR, '.'), rtrim(rtrim(n::VARCHAR, '0'), '.'), n::VARCHAR);

CREATE TABLE output AS
SELECT unnest(from_json($text, $structure)$member)
FROM read_csv($output, columns = {line: 'VARCHAR'}, delim = '\t', quote = '', header = false, auto_detect = false);

-- Rows that differ only in their floats are paired in the order of those, each once.
CREATE MACRO paired(name) AS TABLE
SELECT *, row_number() OVER (PARTITION BY Identity ORDER BY $numbers) AS Copy, $edge AS Edge
FROM (SELECT *, hash($labels) AS Identity FROM query_table(name));

SELECT (SELECT count(*) FROM kept.answer) AS Rows, count(*) AS Wrong, any_value(concat('exact  ', x, chr(10), 'output ', o)) AS Example
FROM paired('kept.answer') x FULL JOIN paired('output') o ON x.Identity = o.Identity AND x.Copy = o.Copy
WHERE ($same) IS NOT TRUE AND (o.Copy IS NULL AND x.Edge OR x.Copy IS NULL AND o.Edge) IS NOT TRUE;
