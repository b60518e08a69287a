-- The files that the examples of docs/json.md read.
COPY (FROM 'testdata/orders.csv') TO 'logs/march.ndjson.gz';
COPY (FROM 'testdata/customers.csv') TO 'frame.json' (layout 'index');
CREATE TABLE t (j JSON);
