version: "2"
sql:
  - engine: postgresql
    schema: testdata/goose
    queries: testdata/queries.sql
    gen:
      go:
        package: shop
        out: internal/shop
