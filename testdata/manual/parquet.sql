-- The files that the examples of docs/parquet.md read.
CREATE VIEW trip AS SELECT DATE '2025-03-01' AS day, 2025 AS year, 'Oslo' AS city;
COPY trip TO 'trips.parquet';
COPY trip TO 'trips/march.parquet';
