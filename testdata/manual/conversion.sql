-- What the examples of docs/conversion.md use.
CREATE TABLE t (n BIGINT, day DATE);
COPY (SELECT 0.4::DOUBLE AS n, TIMESTAMP '2026-01-05 10:00:00' AS seen) TO 'b.parquet';
