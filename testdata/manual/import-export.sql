-- The files that the examples of docs/import-export.md read.
COPY (FROM 'testdata/orders.csv') TO 'sales.csv.gz';
COPY (SELECT 'lamp' AS product, '58,50' AS total) TO 'sales/march.csv' (delim ';');
CREATE TABLE events (id INTEGER, note VARCHAR);
COPY (VALUES (1, 'started'), (2, NULL)) TO 'events.txt' (format csv, delim '\t', header false, nullstr '\N');
