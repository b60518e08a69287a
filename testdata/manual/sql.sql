CREATE TABLE trades AS SELECT 'ore' AS symbol, TIMESTAMP '2026-03-02 10:00' AS placed;
CREATE TABLE prices AS SELECT 'ore' AS symbol, TIMESTAMP '2026-03-02 09:00' AS since, 12.5 AS price;
CREATE TABLE readings AS SELECT 21.5 AS temp_inside, 4.0 AS temp_outside;
CREATE TABLE sales AS SELECT 'Oslo' AS city, 2026 AS year, 30 AS total;
CREATE TABLE budget AS SELECT 'north' AS team, 10 AS jan, 20 AS feb;
