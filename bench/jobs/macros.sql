-- RANGE takes in a row that is exactly one size old, and Eddy's windows do not. Times are whole milliseconds.
CREATE MACRO under(size) AS size::INTERVAL - INTERVAL 1 MILLISECOND;
