SELECT ID, Path
FROM (SELECT ID, unnest([if(Value > 200, 'Large', NULL), if(Country = 'US', 'Abroad', NULL)]) AS Path FROM payments WHERE Value > 100)
WHERE Path IS NOT NULL
