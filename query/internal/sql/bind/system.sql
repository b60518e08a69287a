-- The views and table macros that every database has. Those in main give way to the user's objects of the same name.

CREATE VIEW duckdb_databases AS FROM duckdb_databases() WHERE NOT internal;
CREATE VIEW duckdb_schemas AS FROM duckdb_schemas() WHERE NOT internal;
CREATE VIEW duckdb_tables AS FROM duckdb_tables();
CREATE VIEW duckdb_views AS FROM duckdb_views();
CREATE VIEW duckdb_columns AS FROM duckdb_columns();
CREATE VIEW duckdb_indexes AS FROM duckdb_indexes();
CREATE VIEW duckdb_constraints AS FROM duckdb_constraints();
CREATE VIEW duckdb_types AS FROM duckdb_types();

CREATE VIEW information_schema.schemata AS
SELECT database_name AS catalog_name, schema_name, 'cairn' AS schema_owner, NULL::VARCHAR AS default_character_set_catalog,
    NULL::VARCHAR AS default_character_set_schema, NULL::VARCHAR AS default_character_set_name, NULL::VARCHAR AS sql_path
FROM duckdb_schemas();

CREATE VIEW information_schema.tables AS
FROM (
    SELECT database_name AS table_catalog, schema_name AS table_schema, table_name,
        if(temporary, 'LOCAL TEMPORARY', 'BASE TABLE') AS table_type, 'YES' AS is_insertable_into, 'NO' AS is_typed,
        if(temporary, 'PRESERVE', NULL) AS commit_action, comment AS table_comment
    FROM duckdb_tables()
    UNION ALL
    SELECT database_name, schema_name, view_name, 'VIEW', 'NO', 'NO', NULL, comment FROM duckdb_views()
) ORDER BY table_schema, lower(table_name);

CREATE VIEW information_schema.columns AS
SELECT database_name AS table_catalog, schema_name AS table_schema, table_name, column_name, column_index AS ordinal_position,
    if(is_generated, NULL, column_default) AS column_default, if(is_nullable, 'YES', 'NO') AS is_nullable, data_type,
    character_maximum_length, numeric_precision, numeric_precision_radix, numeric_scale,
    identity_generation IS NOT NULL AS is_identity, identity_generation, if(is_generated, 'ALWAYS', 'NEVER') AS is_generated,
    generation_expression, comment AS column_comment
FROM duckdb_columns() ORDER BY table_schema, lower(table_name), ordinal_position;

CREATE VIEW information_schema.views AS
SELECT database_name AS table_catalog, schema_name AS table_schema, view_name AS table_name, sql AS view_definition,
    'NONE' AS check_option, 'NO' AS is_updatable, 'NO' AS is_insertable_into
FROM duckdb_views();

CREATE VIEW information_schema.sequences AS
SELECT database_name AS sequence_catalog, schema_name AS sequence_schema, sequence_name, 'BIGINT' AS data_type, start_value,
    min_value AS minimum_value, max_value AS maximum_value, increment_by AS increment, if(cycle, 'YES', 'NO') AS cycle_option
FROM duckdb_sequences();

CREATE VIEW information_schema.table_constraints AS
SELECT database_name AS constraint_catalog, schema_name AS constraint_schema, constraint_name, database_name AS table_catalog,
    schema_name AS table_schema, table_name, if(constraint_type = 'NOT NULL', 'CHECK', constraint_type) AS constraint_type,
    'NO' AS is_deferrable, 'NO' AS initially_deferred, 'YES' AS enforced, 'YES' AS nulls_distinct
FROM duckdb_constraints();

CREATE VIEW information_schema.check_constraints AS
SELECT database_name AS constraint_catalog, schema_name AS constraint_schema, constraint_name,
    if(constraint_type = 'CHECK', constraint_text, constraint_column_names[1] || ' IS NOT NULL') AS check_clause
FROM duckdb_constraints() WHERE constraint_type IN ('CHECK', 'NOT NULL');

CREATE VIEW information_schema.referential_constraints AS
SELECT f.database_name AS constraint_catalog, f.schema_name AS constraint_schema, f.constraint_name,
    k.database_name AS unique_constraint_catalog, k.schema_name AS unique_constraint_schema, k.constraint_name AS unique_constraint_name,
    'NONE' AS match_option, 'NO ACTION' AS update_rule, f.delete_rule
FROM duckdb_constraints() f LEFT JOIN duckdb_constraints() k
    ON k.table_oid = f.referenced_table_oid AND k.constraint_type IN ('PRIMARY KEY', 'UNIQUE')
    AND list_sort(k.constraint_column_names) = list_sort(f.referenced_column_names)
WHERE f.constraint_type = 'FOREIGN KEY' ORDER BY f.constraint_index;

CREATE VIEW information_schema.key_column_usage AS
SELECT c.database_name AS constraint_catalog, c.schema_name AS constraint_schema, c.constraint_name, c.database_name AS table_catalog,
    c.schema_name AS table_schema, c.table_name, part.column_name, part.position::INTEGER AS ordinal_position,
    list_position(k.constraint_column_names, c.referenced_column_names[part.position])::INTEGER AS position_in_unique_constraint
FROM duckdb_constraints() c LEFT JOIN duckdb_constraints() k
    ON k.table_oid = c.referenced_table_oid AND k.constraint_type IN ('PRIMARY KEY', 'UNIQUE')
    AND list_sort(k.constraint_column_names) = list_sort(c.referenced_column_names),
    unnest(c.constraint_column_names) WITH ORDINALITY AS part(column_name, position)
WHERE c.constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') ORDER BY c.constraint_index, part.position;

-- For a foreign key the standard lists the columns that it refers to.
CREATE MACRO pg_constraint_columns() AS TABLE
SELECT t.database_name AS table_catalog, t.schema_name AS table_schema, t.table_name,
    unnest(if(c.constraint_type = 'FOREIGN KEY', c.referenced_column_names, c.constraint_column_names)) AS column_name,
    c.database_name AS constraint_catalog, c.schema_name AS constraint_schema, c.constraint_name, c.constraint_type, c.constraint_text
FROM duckdb_constraints() c JOIN duckdb_tables() t ON t.table_oid = coalesce(c.referenced_table_oid, c.table_oid)
WHERE c.constraint_type <> 'NOT NULL';

CREATE VIEW information_schema.constraint_column_usage AS FROM pg_constraint_columns();

CREATE VIEW information_schema.constraint_table_usage AS SELECT DISTINCT * EXCLUDE (column_name, constraint_text) FROM pg_constraint_columns();

CREATE VIEW information_schema.character_sets AS
SELECT NULL::VARCHAR AS character_set_catalog, NULL::VARCHAR AS character_set_schema, 'UTF8' AS character_set_name,
    'UCS' AS character_repertoire, 'UTF8' AS form_of_use;

CREATE VIEW sqlite_master AS
SELECT 'table' AS type, table_name AS name, table_name AS tbl_name, 0 AS rootpage, sql FROM duckdb_tables()
UNION ALL SELECT 'view', view_name, view_name, 0, sql FROM duckdb_views()
UNION ALL SELECT 'index', index_name, table_name, 0, sql FROM duckdb_indexes();

CREATE MACRO pragma_show(table_name) AS TABLE DESCRIBE FROM query_table(table_name);

CREATE MACRO pragma_table_info(table_name) AS TABLE
SELECT (row_number() OVER () - 1)::INTEGER AS cid, column_name AS name, column_type AS type, "null" = 'NO' AS "notnull",
    "default" AS dflt_value, key IS NOT DISTINCT FROM 'PRI' AS pk
FROM (DESCRIBE FROM query_table(table_name));

CREATE MACRO pragma_show_tables() AS TABLE SHOW TABLES;

CREATE MACRO pragma_show_tables_expanded() AS TABLE
SELECT database_name AS database, schema_name AS schema, table_name AS name, list(column_name ORDER BY column_index ASC) AS column_names,
    list(data_type ORDER BY column_index ASC) AS column_types, database_name = 'temp' AS temporary
FROM duckdb_columns() GROUP BY ALL ORDER BY 1 ASC, 2 ASC, 3 ASC;

CREATE MACRO pragma_show_databases() AS TABLE SELECT database_name FROM duckdb_databases() WHERE NOT internal;

CREATE MACRO pragma_show_schemas() AS TABLE
SELECT database_name, schema_name, schema_name = current_schema() AS current FROM duckdb_schemas() WHERE database_name = current_database();

CREATE MACRO pragma_database_list() AS TABLE SELECT database_oid AS seq, database_name AS name FROM duckdb_databases() WHERE NOT internal;

CREATE MACRO pragma_version() AS TABLE SELECT version() AS library_version;

CREATE MACRO repeat(item, times) AS TABLE SELECT item AS repeat FROM range(if(times >= 0, times, error('repeat needs a count of 0 or more')));
