package macro

import (
	"slices"
	"strings"
)

var definitions = slices.Concat(
	under("Mathematics",
		define("fdiv(x, y)", "floor(x / y)", "The quotient, rounded down.", "fdiv(-7, 2)", "-4.0"),
		define("fmod(x, y)", "x - y * floor(x / y)", "The remainder of fdiv, with the sign of the divisor.", "fmod(-7, 2)", "1.0"),
	),
	under("Parts of text",
		define("overlay(text, other, start, count := -1)", "substr(text, 1, start - 1) || other || substr(text, start + CASE WHEN count < 0 THEN length(other) ELSE count END)",
			"Text with another in place of so many characters, or of as many as that has.", "overlay('cairn' PLACING 'or' FROM 2 FOR 3)", "corn"),
	),
	under("Making dates and intervals",
		define("ago(span)", "now() - span::INTERVAL", "An interval before the transaction began.", "ago('1 hour') < now()", "true"),
		define("get_current_time()", "now()::TIMETZ", "The time of day at which the transaction began, with the session's offset.", "get_current_time()::TIME = localtime", "true"),
		define("date(x)", "x::DATE", "A value cast to DATE.", "date(TIMESTAMP '2024-03-10 12:00:00')", "2024-03-10"),
	),
	under("Patterns",
		define("like_escape(s, pattern, mark)", "s LIKE pattern ESCAPE mark", "LIKE with an escape character.", "like_escape('5%', '_!%', '!')", "true"),
		define("ilike_escape(s, pattern, mark)", "s ILIKE pattern ESCAPE mark", "The same for ILIKE.", "ilike_escape('A%', 'a!%', '!')", "true"),
		define("not_like_escape(s, pattern, mark)", "s NOT LIKE pattern ESCAPE mark", "The same for NOT LIKE.", "not_like_escape('5%', '_!%', '!')", "false"),
		define("not_ilike_escape(s, pattern, mark)", "s NOT ILIKE pattern ESCAPE mark", "The same for NOT ILIKE.", "not_ilike_escape('A%', 'a!%', '!')", "false"),
	),
	under("Regular expressions",
		define("regexp_split_to_table(s, pattern)", "unnest(regexp_split_to_array(s, pattern))", "A row for each part between matches.", "regexp_split_to_table('a', ',')", "a"),
	),
	under("Other",
		define("pg_typeof(x)", "lower(typeof(x))", "The name of a value's type, in lower case.", "pg_typeof(1)", "integer"),
		define("switch(k, cases, otherwise := NULL)", "CASE WHEN map_contains(cases, k) THEN cases[k] ELSE otherwise END",
			"The value of a key in a map, or else a default.", "switch(2, MAP {1: 'one'}, 'many')", "many"),
		define("assert_true(condition, message := NULL)", "CASE WHEN condition THEN NULL ELSE error(coalesce('Assertion: ' || message, 'Assertion failed')) END",
			"Fails, perhaps with a message, unless a condition is true.", "assert_true(1 < 2)", "NULL"),
	),
	under("Lists", listAggregates()...),
	under("Lists",
		define("array_to_string_comma_default(list, sep := ',')", "array_to_string(list, sep)", "Like array_to_string, but the separator may be left out.", "array_to_string_comma_default([1, 2])", "1,2"),
		define("array_pop_back(list)", "list[:-2]", "A list without its last element.", "array_pop_back([1, 2, 3])", "[1, 2]"),
		define("array_pop_front(list)", "list[2:]", "A list without its first element.", "array_pop_front([1, 2, 3])", "[2, 3]"),
		define("array_push_front(list, element)", "list_prepend(element, list)", "A list with an element added at the start.", "array_push_front([2], 1)", "[1, 2]"),
	),
	under("Structs and maps",
		define("map_contains_value(m, wanted)", "list_contains(map_values(m), wanted)", "Whether a map has a value.", "map_contains_value(map(['a'], [1]), 1)", "true"),
		define("map_contains_entry(m, k, wanted)", "CASE WHEN m IS NOT NULL THEN coalesce(map_contains(m, k), false) AND m[k] IS NOT DISTINCT FROM wanted END",
			"Whether a map has a key with a value.",
			"map_contains_entry(map(['a'], [1]), 'a', 2)", "false"),
	),
	under("Aggregates",
		define("geomean, geometric_mean(x)", "exp(avg(ln(x)))", "The geometric mean.", "round(geomean(x), 3)", "2.3"),
		define("weighted_avg, wavg(x, weight)", "sum(x * weight) / sum(CASE WHEN x IS NOT NULL THEN weight ELSE 0 END)",
			"The mean of the first argument, weighted by the second.", "weighted_avg(x, 8 - x)", "1.9"),
		define("json_group_array(x)", "to_json(list(x))", "The values as a JSON array.", "json_group_array(x)", "[1,2,2,7]"),
		define("json_group_object(k, x)", "json_from_entries(list((k, x)))", "The keys and values as a JSON object.", "json_group_object(s, x)", `{"a":1,"b":2,"c":2,"d":7}`),
		define("json_group_structure(x)", "json_structure(to_json(list(x))) -> 0", "The json_structure that some documents have in common.", "json_group_structure(to_json(x))", `"UBIGINT"`),
		define("regr_count(y, x)", "count(y::DOUBLE + x::DOUBLE)::UINTEGER", "The rows in which neither argument is NULL.", "regr_count(x, x)", "4"),
		define("arg_min_null(x, k)", "arg_min({'x': x}, k).x", "Like arg_min, but the first argument may be NULL.", "arg_min_null(nullif(s, 'a'), x)", "NULL"),
		define("arg_max_null(x, k)", "arg_max({'x': x}, k).x", "The same for arg_max.", "arg_max_null(s, x)", "d"),
	),
)

// listAggregates returns a short form of list_aggregate for each aggregate that has no kernel for lists.
func listAggregates() (macros []Definition) {
	const results = `any_value=1 approx_count_distinct=2 bit_and=1 bit_or=3 bit_xor=3 bool_and=false bool_or=true entropy=0.918 histogram={1=2,_3=1}
		kurtosis=NULL kurtosis_pop=-1.5 mad=0.0 median=1.0 mode=1 product=3.0 sem=0.544 skewness=1.732 stddev_pop=0.943 stddev_samp=1.155
		string_agg=1,1,3 var_pop=0.889 var_samp=1.333`
	for item := range strings.FieldsSeq(results) {
		name, result, _ := strings.Cut(item, "=")
		example := "list_" + name + "([1, 1, 3])"
		if strings.HasPrefix(name, "bool") {
			example = "list_" + name + "([true, false])"
		} else if strings.Contains(result, ".") {
			example = "round(" + example + ", 3)"
		}
		macros = append(macros, define("list_"+name+"(list)", "list_aggregate(list, '"+name+"')", "The "+name+" of the elements.", example, strings.ReplaceAll(result, "_", " ")))
	}
	return macros
}
