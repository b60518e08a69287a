package main

import (
	"fmt"
	"strings"
)

// tpcds takes both its data and its queries from DuckDB's tpcds extension.
var tpcds = querySuite{
	dataset: dataset{
		tables: strings.Fields(`call_center catalog_page catalog_returns catalog_sales customer customer_address customer_demographics
			date_dim household_demographics income_band inventory item promotion reason ship_mode store store_returns store_sales
			time_dim warehouse web_page web_returns web_sales web_site`),
		generate: func(scale float64) []string {
			return []string{fmt.Sprintf("CALL dsdgen(sf = %g)", scale)}
		},
	},
	queries: builtIn("tpcds_queries()"),
}
