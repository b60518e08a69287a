-- PostgreSQL's catalog, with the columns and functions that its clients read. The views and macros give way to the user's of the same name.
-- The one role has the number 10, pg_catalog has 11, and the one access method 403, as in PostgreSQL.

CREATE VIEW pg_catalog.pg_database AS
SELECT database_oid AS oid, database_name AS datname, 10 AS datdba, 6 AS encoding, 'c' AS datlocprovider, false AS datistemplate, true AS datallowconn,
    -1 AS datconnlimit, 0 AS dattablespace, 'C' AS datcollate, 'C' AS datctype, NULL::VARCHAR AS daticulocale, NULL::VARCHAR AS daticurules,
    NULL::VARCHAR[] AS datacl
FROM duckdb_databases() WHERE NOT internal;

CREATE VIEW pg_catalog.pg_roles AS
SELECT 10 AS oid, current_user AS rolname, true AS rolsuper, true AS rolinherit, false AS rolcreaterole, false AS rolcreatedb, true AS rolcanlogin,
    false AS rolreplication, -1 AS rolconnlimit, NULL::TIMESTAMPTZ AS rolvaliduntil, false AS rolbypassrls;

CREATE VIEW pg_catalog.pg_user AS SELECT rolname AS usename, oid AS usesysid, rolcreatedb AS usecreatedb, rolsuper AS usesuper FROM pg_catalog.pg_roles;

CREATE VIEW pg_catalog.pg_am AS SELECT 403 AS oid, 'btree' AS amname, 'i' AS amtype;

CREATE VIEW pg_catalog.pg_namespace AS
SELECT if(schema_name = 'pg_catalog', 11, oid) AS oid, if(database_name = 'temp', 'pg_temp', schema_name) AS nspname, 10 AS nspowner, NULL::VARCHAR[] AS nspacl
FROM duckdb_schemas() WHERE database_name <> 'system' OR schema_name IN ('pg_catalog', 'information_schema');

CREATE VIEW pg_catalog.pg_class AS
SELECT * EXCLUDE (temporary), if(temporary, 't', 'p') AS relpersistence, 10 AS relowner, if(relkind = 'i', 403, 0) AS relam, 0 AS reltype, 0 AS reloftype,
    0 AS reltablespace, 0 AS reltoastrelid, 0 AS relpages, false AS relisshared, false AS relhasrules, false AS relhassubclass, false AS relrowsecurity,
    false AS relforcerowsecurity, true AS relispopulated, 'd' AS relreplident, false AS relispartition, NULL::VARCHAR[] AS relacl,
    NULL::VARCHAR[] AS reloptions, NULL::VARCHAR AS relpartbound,
    relkind = 'r' AS relhastriggers -- clients look for foreign keys only if this is set, and it may be set for no reason
FROM (
    SELECT table_oid AS oid, table_name AS relname, schema_oid AS relnamespace, 'r' AS relkind, temporary, estimated_size::FLOAT AS reltuples,
        column_count AS relnatts, check_constraint_count AS relchecks, index_count > 0 AS relhasindex
    FROM duckdb_tables()
    UNION ALL SELECT view_oid, view_name, schema_oid, 'v', temporary, 0, column_count, 0, false FROM duckdb_views()
    UNION ALL SELECT sequence_oid, sequence_name, schema_oid, 'S', temporary, 0, 0, 0, false FROM duckdb_sequences()
    UNION ALL SELECT k.oid, name, k.schema_oid, 'i', temporary, 0, len(keys), 0, false
    FROM pg_keys() k JOIN duckdb_tables() USING (table_oid) WHERE kind IN ('p', 'u', 'i')
);

CREATE VIEW pg_catalog.pg_type AS
SELECT *, 10 AS typowner, true AS typisdefined, ',' AS typdelim, 0 AS typrelid, false AS typnotnull, 0 AS typbasetype, -1 AS typtypmod, 0 AS typndims,
    0 AS typcollation, NULL::VARCHAR AS typdefault, NULL::VARCHAR[] AS typacl
FROM (
    SELECT oid, name AS typname, 11 AS typnamespace, size AS typlen, 'b' AS typtype, category AS typcategory, 0 AS typelem, array_oid AS typarray, 0 AS typinput
    FROM pg_builtin_types()
    UNION ALL SELECT array_oid, '_' || name, 11, -1, 'b', 'A', oid, 0, to_regproc('array_in') FROM pg_builtin_types()
    UNION ALL SELECT type_oid, type_name, schema_oid, 4, 'e', 'E', 0, 0, 0 FROM duckdb_types() WHERE labels IS NOT NULL
);

CREATE VIEW pg_catalog.pg_attribute AS
SELECT table_oid AS attrelid, column_name AS attname, type_oid AS atttypid, typlen AS attlen, column_index::SMALLINT AS attnum, modifier AS atttypmod,
    (typelem <> 0)::INTEGER AS attndims, NOT is_nullable AS attnotnull, default_text IS NOT NULL AS atthasdef,
    CASE identity_generation WHEN 'ALWAYS' THEN 'a' WHEN 'BY DEFAULT' THEN 'd' ELSE '' END AS attidentity, if(is_generated, 's', '') AS attgenerated,
    false AS attisdropped, true AS attislocal, 0 AS attinhcount, 0 AS attcollation, 'p' AS attstorage, '' AS attcompression, -1 AS attstattarget,
    NULL::VARCHAR[] AS attacl, NULL::VARCHAR[] AS attoptions
FROM duckdb_columns() JOIN pg_column_types() USING (table_oid, column_index) JOIN pg_catalog.pg_type ON oid = type_oid;

CREATE VIEW pg_catalog.pg_attrdef AS
SELECT table_oid * 4096 + column_index AS oid, table_oid AS adrelid, column_index::SMALLINT AS adnum, default_text AS adbin
FROM pg_column_types() WHERE default_text IS NOT NULL;

CREATE VIEW pg_catalog.pg_index AS
SELECT oid AS indexrelid, table_oid AS indrelid, len(keys) AS indnatts, len(keys) AS indnkeyatts, is_unique AS indisunique, false AS indnullsnotdistinct,
    kind = 'p' AS indisprimary, false AS indisexclusion, true AS indimmediate, false AS indisclustered, true AS indisvalid, true AS indisready,
    true AS indislive, false AS indisreplident, columns AS indkey, [0 FOR c IN columns] AS indcollation, [0 FOR c IN columns] AS indclass,
    options AS indoption, if(list_contains(columns, 0), array_to_string(keys, ', '), NULL) AS indexprs, predicate AS indpred
FROM pg_keys() WHERE kind IN ('p', 'u', 'i');

CREATE VIEW pg_catalog.pg_constraint AS
SELECT oid, name AS conname, schema_oid AS connamespace, kind AS contype, false AS condeferrable, false AS condeferred, true AS convalidated,
    table_oid AS conrelid, 0 AS contypid, 0 AS conparentid, coalesce(parent_oid, 0) AS confrelid, if(kind = 'f', 'a', ' ') AS confupdtype,
    CASE delete_rule WHEN 'CASCADE' THEN 'c' WHEN 'SET NULL' THEN 'n' WHEN 'RESTRICT' THEN 'r' WHEN 'NO ACTION' THEN 'a' ELSE ' ' END AS confdeltype,
    if(kind = 'f', 's', ' ') AS confmatchtype, true AS conislocal, 0 AS coninhcount, false AS connoinherit, columns AS conkey, parent_columns AS confkey,
    predicate AS conbin,
    if(is_unique, oid, coalesce((
        SELECT min(p.oid) FROM pg_keys() p WHERE p.is_unique AND p.table_oid = k.parent_oid AND list_sort(p.columns) = list_sort(k.parent_columns)
    ), 0)) AS conindid
FROM pg_keys() k WHERE kind <> 'i';

CREATE VIEW pg_catalog.pg_description AS
FROM (
    SELECT table_oid AS objoid, 1259 AS classoid, 0 AS objsubid, comment AS description FROM duckdb_tables()
    UNION ALL SELECT view_oid, 1259, 0, comment FROM duckdb_views()
    UNION ALL SELECT sequence_oid, 1259, 0, comment FROM duckdb_sequences()
    UNION ALL SELECT index_oid, 1259, 0, comment FROM duckdb_indexes()
    UNION ALL SELECT table_oid, 1259, column_index, comment FROM duckdb_columns()
    UNION ALL SELECT type_oid, 1247, 0, comment FROM duckdb_types()
    UNION ALL SELECT oid, 2615, 0, comment FROM duckdb_schemas()
) WHERE description IS NOT NULL;

CREATE VIEW pg_catalog.pg_enum AS
SELECT type_oid * 4096 + label.position AS oid, type_oid AS enumtypid, label.position AS enumsortorder, label.enumlabel
FROM duckdb_types(), unnest(labels) WITH ORDINALITY AS label(enumlabel, position);

CREATE VIEW pg_catalog.pg_sequence AS
SELECT sequence_oid AS seqrelid, 20 AS seqtypid, start_value AS seqstart, increment_by AS seqincrement, max_value AS seqmax, min_value AS seqmin,
    1 AS seqcache, cycle AS seqcycle
FROM duckdb_sequences();

CREATE VIEW pg_catalog.pg_tables AS
SELECT schema_name AS schemaname, table_name AS tablename, current_user AS tableowner, NULL::VARCHAR AS tablespace, index_count > 0 AS hasindexes,
    false AS hasrules, false AS hastriggers, false AS rowsecurity
FROM duckdb_tables();

CREATE VIEW pg_catalog.pg_views AS
SELECT schema_name AS schemaname, view_name AS viewname, current_user AS viewowner, query AS definition FROM duckdb_views();

CREATE VIEW pg_catalog.pg_indexes AS
SELECT schema_name AS schemaname, table_name AS tablename, name AS indexname, NULL::VARCHAR AS tablespace, pg_index_sql(k, t) AS indexdef
FROM pg_keys() k JOIN duckdb_tables() t USING (table_oid) WHERE kind IN ('p', 'u', 'i');

CREATE VIEW pg_catalog.pg_sequences AS
SELECT schema_name AS schemaname, sequence_name AS sequencename, start_value, min_value, max_value, increment_by, cycle, last_value
FROM duckdb_sequences();

CREATE VIEW pg_catalog.pg_settings AS SELECT name, value AS setting, description AS short_desc FROM duckdb_settings();

-- Cairn has none of the things that these list.

CREATE VIEW pg_catalog.pg_collation AS SELECT 0 AS oid, '' AS collname, 0 AS collnamespace LIMIT 0;
CREATE VIEW pg_catalog.pg_depend AS SELECT 0 AS classid, 0 AS objid, 0 AS objsubid, 0 AS refclassid, 0 AS refobjid, 0 AS refobjsubid, '' AS deptype LIMIT 0;
CREATE VIEW pg_catalog.pg_extension AS SELECT 0 AS oid, '' AS extname, 0 AS extnamespace, '' AS extversion LIMIT 0;
CREATE VIEW pg_catalog.pg_inherits AS SELECT 0 AS inhrelid, 0 AS inhparent, 0 AS inhseqno, false AS inhdetachpending LIMIT 0;
CREATE VIEW pg_catalog.pg_opclass AS SELECT 0 AS oid, '' AS opcname, 0 AS opcmethod, 0 AS opcnamespace, false AS opcdefault LIMIT 0;
CREATE VIEW pg_catalog.pg_policy AS
SELECT 0 AS oid, '' AS polname, 0 AS polrelid, '' AS polcmd, false AS polpermissive, [0] AS polroles, '' AS polqual, '' AS polwithcheck LIMIT 0;
CREATE VIEW pg_catalog.pg_publication AS SELECT 0 AS oid, '' AS pubname, false AS puballtables LIMIT 0;
CREATE VIEW pg_catalog.pg_publication_namespace AS SELECT 0 AS oid, 0 AS pnpubid, 0 AS pnnspid LIMIT 0;
CREATE VIEW pg_catalog.pg_publication_rel AS SELECT 0 AS oid, 0 AS prpubid, 0 AS prrelid, '' AS prqual, [0] AS prattrs LIMIT 0;
CREATE VIEW pg_catalog.pg_range AS SELECT 0 AS rngtypid, 0 AS rngsubtype, 0 AS rngmultitypid LIMIT 0;
CREATE VIEW pg_catalog.pg_rewrite AS SELECT 0 AS oid, '' AS rulename, 0 AS ev_class, '' AS ev_enabled LIMIT 0;
CREATE VIEW pg_catalog.pg_statistic_ext AS
SELECT 0 AS oid, 0 AS stxrelid, '' AS stxname, 0 AS stxnamespace, 0 AS stxstattarget, [0] AS stxkeys, [''] AS stxkind LIMIT 0;
CREATE VIEW pg_catalog.pg_tablespace AS SELECT 0 AS oid, '' AS spcname, 0 AS spcowner LIMIT 0;
CREATE VIEW pg_catalog.pg_trigger AS SELECT 0 AS oid, 0 AS tgrelid, 0 AS tgparentid, '' AS tgname, '' AS tgenabled, false AS tgisinternal, 0 AS tgconstraint LIMIT 0;

CREATE MACRO pg_get_triggerdef(id, pretty := false) AS NULL::VARCHAR;
CREATE MACRO pg_get_statisticsobjdef_columns(id) AS NULL::VARCHAR;
CREATE MACRO pg_get_serial_sequence(table_name, column_name) AS NULL::VARCHAR;
CREATE MACRO shobj_description(id, catalog) AS NULL::VARCHAR;
CREATE MACRO pg_relation_is_publishable(id) AS false;
CREATE MACRO pg_is_in_recovery() AS false;
CREATE MACRO pg_partition_ancestors(id) AS unnest([]::BIGINT[]);
CREATE MACRO pg_partition_ancestors(id) AS TABLE SELECT 0 AS relid LIMIT 0;

-- The standard's views that differ in PostgreSQL's dialect.

CREATE VIEW postgres_information_schema.constraint_column_usage AS SELECT * EXCLUDE (constraint_type, constraint_text) FROM pg_constraint_columns();

CREATE VIEW postgres_information_schema.columns AS
SELECT database_name AS table_catalog, schema_name AS table_schema, table_name, column_name, column_index AS ordinal_position,
    if(is_generated, NULL, default_text) AS column_default, if(is_nullable, 'YES', 'NO') AS is_nullable,
    if(typelem <> 0, 'ARRAY', format_type(type_oid, NULL)) AS data_type, character_maximum_length,
    if(typname = 'numeric' AND modifier < 0, NULL, numeric_precision) AS numeric_precision, numeric_precision_radix,
    if(typname IN ('float4', 'float8') OR typname = 'numeric' AND modifier < 0, NULL, numeric_scale) AS numeric_scale,
    CASE WHEN typname = 'date' THEN 0 WHEN typcategory IN ('D', 'T') THEN 6 END AS datetime_precision, NULL::VARCHAR AS collation_name,
    NULL::VARCHAR AS domain_name, database_name AS udt_catalog, 'pg_catalog' AS udt_schema, typname AS udt_name,
    if(identity_generation IS NULL, 'NO', 'YES') AS is_identity, identity_generation, if(identity_generation IS NULL, NULL, '1') AS identity_increment,
    if(is_generated, 'ALWAYS', 'NEVER') AS is_generated, generation_expression, 'YES' AS is_updatable
FROM duckdb_columns() JOIN pg_column_types() USING (table_oid, column_index) JOIN pg_catalog.pg_type ON oid = type_oid
ORDER BY table_schema, lower(table_name), ordinal_position;

-- Each function that looks something up makes one map for the statement, so it costs no join and can stand anywhere.

CREATE MACRO pg_relation_names() AS TABLE
SELECT c.oid, relname, nspname, list_position(current_schemas(true), if(nspname = 'pg_temp', 'temp', nspname)) AS rank,
    coalesce(rank = min(rank) OVER (PARTITION BY lower(relname)), false) AS visible
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace;

CREATE MACRO pg_table_is_visible(id) AS (SELECT map(list(oid), list(visible)) FROM pg_relation_names())[id::BIGINT];
CREATE MACRO pg_type_is_visible(id) AS
(SELECT map(list(t.oid), list(n.oid = 11 OR list_contains(current_schemas(true), nspname)))
FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace)[id::BIGINT];
CREATE MACRO pg_collation_is_visible(id) AS true;

CREATE MACRO pg_plain_name(name) AS lower(replace(name::VARCHAR, '"', ''));
CREATE MACRO pg_must_exist(id, kind, name) AS if(id IS NULL AND name IS NOT NULL, error('there is no ' || kind || ' ' || name), id);

CREATE MACRO to_regclass(name) AS (
    SELECT map(list(spelling), list(oid)) FROM (
        SELECT lower(spelling) AS spelling, min(oid) AS oid FROM (
            SELECT oid, nspname || '.' || relname AS spelling FROM pg_relation_names()
            UNION ALL SELECT oid, relname FROM pg_relation_names() WHERE visible
            UNION ALL SELECT id, unnest([own, 'pg_catalog.' || own])
            FROM (VALUES (1247, 'pg_type'), (1255, 'pg_proc'), (1259, 'pg_class'), (2606, 'pg_constraint'), (2615, 'pg_namespace')) catalogs(id, own)
        ) GROUP BY 1
    )
)[pg_plain_name(name)];
CREATE MACRO pg_regclass_oid(name) AS pg_must_exist(to_regclass(name), 'relation', name);
CREATE MACRO pg_regclass_name(id) AS
(SELECT map(list(oid), list(if(visible, '', quote_ident(nspname) || '.') || quote_ident(relname))) FROM pg_relation_names())[id::BIGINT];

CREATE MACRO to_regnamespace(name) AS (SELECT map(list(lower(nspname)), list(oid)) FROM pg_catalog.pg_namespace)[pg_plain_name(name)];
CREATE MACRO pg_regnamespace_oid(name) AS pg_must_exist(to_regnamespace(name), 'schema', name);
CREATE MACRO pg_regnamespace_name(id) AS (SELECT map(list(oid), list(nspname)) FROM pg_catalog.pg_namespace)[id::BIGINT];

CREATE MACRO to_regtype(name) AS (
    SELECT map(list(spelling), list(oid)) FROM (
        SELECT lower(spelling) AS spelling, min(oid) AS oid
        FROM (SELECT oid, unnest([typname, format_type(oid, NULL)]) AS spelling FROM pg_catalog.pg_type) GROUP BY 1
    )
)[regexp_replace(pg_plain_name(name), '^(pg_catalog|public)\.', '')];
CREATE MACRO pg_regtype_oid(name) AS pg_must_exist(to_regtype(name), 'type', name);
CREATE MACRO pg_regtype_name(id) AS format_type(id, NULL);

-- Clients tell an array type by the function that reads it.
CREATE MACRO to_regproc(name) AS if(name IN ('array_in', 'pg_catalog.array_in'), 750, NULL);
CREATE MACRO pg_regproc_oid(name) AS pg_must_exist(to_regproc(name), 'function', name);
CREATE MACRO pg_regproc_name(id) AS if(id = 750, 'array_in', '-');

CREATE MACRO format_type(id, modifier) AS replace((
    SELECT map(list(oid), list(spelling)) FROM (
        SELECT oid, sql_name || '%' AS spelling FROM pg_builtin_types()
        UNION ALL SELECT array_oid, sql_name || '%[]' FROM pg_builtin_types()
        UNION ALL SELECT type_oid, type_name FROM duckdb_types() WHERE labels IS NOT NULL
    )
)[id::BIGINT], '%', if(modifier::INTEGER >= 4, '(' || (modifier::INTEGER - 4) // 65536 || ',' || (modifier::INTEGER - 4) % 65536 || ')', ''));

CREATE MACRO pg_index_sql(k, t) AS
'CREATE ' || if(k.is_unique, 'UNIQUE ', '') || 'INDEX ' || quote_ident(k.name) || ' ON ' || quote_ident(t.schema_name) || '.' || quote_ident(t.table_name) ||
' USING btree (' || array_to_string(k.keys, ', ') || ')' || coalesce(' WHERE ' || k.predicate, '');
CREATE MACRO pg_get_indexdef(id, position := 0, pretty := false) AS
(SELECT map(list(x.oid), list([pg_index_sql(x, y)] || x.keys)) FROM pg_keys() x JOIN duckdb_tables() y USING (table_oid))[id::BIGINT][position::BIGINT + 1];
CREATE MACRO pg_get_constraintdef(id, pretty := false) AS (SELECT map(list(oid), list(definition)) FROM pg_keys())[id::BIGINT];
CREATE MACRO pg_get_viewdef(id, pretty := false) AS
(SELECT map(list(view_oid), list(query || ';')) FROM duckdb_views())[coalesce(TRY_CAST(id AS BIGINT), to_regclass(id))];
CREATE MACRO pg_get_expr(expression, id, pretty := false) AS expression::VARCHAR;

CREATE MACRO col_description(id, position) AS
(SELECT map(list([objoid, objsubid]), list(description)) FROM pg_catalog.pg_description)[[id::BIGINT, position::BIGINT]];
CREATE MACRO obj_description(id, catalog := NULL) AS col_description(id, 0);

CREATE MACRO pg_get_userbyid(id) AS current_user;
CREATE MACRO pg_encoding_to_char(encoding) AS 'UTF8';
CREATE MACRO has_table_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_schema_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_database_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_any_column_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_sequence_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_function_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_language_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_tablespace_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_server_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_foreign_data_wrapper_privilege(a, b, c := NULL) AS true;
CREATE MACRO has_column_privilege(a, b, c, d := NULL) AS true;
CREATE MACRO pg_get_keywords() AS TABLE SELECT lower(word) AS word, 'R' AS catcode FROM pg_reserved_words();

CREATE MACRO quote_ident(name) AS
if(regexp_full_match(name, '[a-z_][a-z0-9_]*') AND NOT list_contains((SELECT list(lower(word)) FROM pg_reserved_words()), name), name,
    '"' || replace(name, '"', '""') || '"');
CREATE MACRO quote_literal(value) AS '''' || replace(value::VARCHAR, '''', '''''') || '''';
CREATE MACRO array_lower(items, dimension) AS if(dimension = 1 AND len(items) > 0, 1, NULL);
CREATE MACRO array_upper(items, dimension) AS if(dimension = 1, nullif(len(items), 0), NULL);
CREATE MACRO _pg_expandarray(items) AS unnest(list_transform(items, lambda x, n: {x: x, n: n}));
CREATE MACRO parse_ident(name) AS [
    if(part[1] = '"', replace(part[2:-2], '""', '"'), lower(part)) FOR part IN regexp_extract_all(name, '"(?:[^"]|"")*"|[^.\s]+')
];
CREATE MACRO json_agg(value) AS to_json(list(value));
CREATE MACRO jsonb_agg(value) AS to_json(list(value));
