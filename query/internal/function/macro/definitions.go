package macro

import "slices"

var definitions = slices.Concat(
	under("Mathematics",
		define("fdiv(x, y)", "floor(x / y)", "The quotient, rounded down.", "fdiv(-7, 2)", "-4.0"),
		define("fmod(x, y)", "x - y * floor(x / y)", "The remainder of fdiv, with the sign of the divisor.", "fmod(-7, 2)", "1.0"),
	),
	under("Parts of text",
		define("overlay(text, other, start, count := -1)", "substr(text, 1, start - 1) || other || substr(text, start + CASE WHEN count = -1 THEN length(other) ELSE count END)",
			"Text with another in place of so many characters, or of as many as that has.", "overlay('cairn' PLACING 'or' FROM 2 FOR 3)", "corn"),
	),
	under("Making dates and intervals",
		define("ago(span)", "now() - span::INTERVAL", "An interval before the transaction began.", "ago('1 hour') < now()", "true"),
	),
	under("Lists",
		define("array_pop_back(list)", "list[:-2]", "A list without its last element.", "array_pop_back([1, 2, 3])", "[1, 2]"),
		define("array_pop_front(list)", "list[2:]", "A list without its first element.", "array_pop_front([1, 2, 3])", "[2, 3]"),
		define("array_push_front(list, element)", "list_prepend(element, list)", "A list with an element added at the start.", "array_push_front([2], 1)", "[1, 2]"),
	),
	under("Structs and maps",
		define("map_contains_value(m, wanted)", "list_contains(map_values(m), wanted)", "Whether a map has a value.", "map_contains_value(map(['a'], [1]), 1)", "true"),
		define("map_contains_entry(m, k, wanted)", "list_contains(map_entries(m), {'key': k, 'value': wanted})", "Whether a map has a key with a value.",
			"map_contains_entry(map(['a'], [1]), 'a', 2)", "false"),
	),
	under("Aggregates",
		define("geomean, geometric_mean(x)", "exp(avg(ln(x)))", "The geometric mean.", "round(geomean(x), 3)", "2.3"),
		define("weighted_avg, wavg(x, weight)", "sum(x * weight) / sum(CASE WHEN x IS NOT NULL THEN weight ELSE 0 END)",
			"The mean of the first argument, weighted by the second.", "weighted_avg(x, 8 - x)", "1.9"),
		define("json_group_array(x)", "to_json(list(x))", "The values as a JSON array.", "json_group_array(x)", "[1,2,2,7]"),
	),
)
