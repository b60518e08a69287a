package bind

import (
	"slices"
	"strings"
)

// IsReserved reports whether a program may not register a function with that lower-case name.
func IsReserved(name string) bool {
	_, found := slices.BinarySearch(reserved, name)
	return found
}

// reserved has the built-in functions of v0.1.0, in order. It must never grow: a program may have registered the name of
// any later one, and then shadows it.
var reserved = strings.Fields(`
	abs acos acosh add age any_value apply approx_count_distinct approx_quantile arbitrary arg_max arg_min argmax argmin array_agg
	array_aggr array_aggregate array_append array_apply array_cat array_concat array_contains array_distinct array_extract array_filter
	array_has array_has_all array_has_any array_indexof array_intersect array_length array_position array_prepend array_push_back
	array_reduce array_reverse array_reverse_sort array_slice array_sort array_to_json array_to_string array_transform array_unique ascii
	asin asinh atan atan2 atanh avg base64 between bit_count bit_length bool_and bool_or cardinality cbrt ceil ceiling century char_length
	character_length chr coalesce concat concat_ws contains corr cos cosh cot count count_if count_star countif covar_pop covar_samp
	cume_dist current_date current_localtime current_localtimestamp current_time date_add date_diff date_part date_sub date_trunc datediff
	datepart datesub datetrunc day dayname dayofmonth dayofweek dayofyear days_in_month decade decode degrees dense_rank divide editdist3
	element_at encode ends_with epoch epoch_ms epoch_ns epoch_us era error exp extract factorial filter first first_value flatten floor
	format from_base64 from_hex gcd gen_random_uuid generate_series generate_subscripts get_current_timestamp greatest
	greatest_common_divisor group_concat grouping grouping_id hash hex hour if ifnull ilike_escape instr isfinite isinf isnan isnotnull
	isnull isodow isoyear json json_array json_array_length json_contains json_exists json_extract json_extract_path json_extract_path_text
	json_extract_string json_keys json_object json_quote json_type json_valid json_value lag last last_day last_value lcase lcm lead least
	least_common_multiple left len length levenshtein like_escape list list_aggr list_aggregate list_append list_apply list_avg list_cat
	list_concat list_contains list_count list_distinct list_element list_extract list_filter list_first list_has list_has_all list_has_any
	list_indexof list_intersect list_last list_max list_min list_pack list_position list_prepend list_reduce list_reverse list_reverse_sort
	list_slice list_sort list_sum list_transform list_unique list_value listagg ln localtime localtimestamp log log10 log2 lower lpad ltrim
	make_date make_time make_timestamp make_timestamp_ms map map_contains map_entries map_extract map_extract_value map_from_entries
	map_keys map_values max max_by md5 mean median microsecond millennium millisecond min min_by minute mod mode month monthname multiply
	nfc_normalize not now nth_value ntile nullif octet_length ord percent_rank pi position pow power prefix printf quantile quantile_cont
	quantile_disc quarter radians random range rank rank_dense reduce regexp_escape regexp_extract regexp_extract_all regexp_full_match
	regexp_matches regexp_replace regexp_split_to_array regr_slope repeat replace reverse right round round_even roundbankers row
	row_number row_to_json rpad rtrim second sha1 sha256 sign sin sinh split split_part sqrt starts_with stddev stddev_pop stddev_samp
	str_split str_split_regex strftime string_agg string_split string_split_regex string_to_array strip_accents strlen strpos strptime
	struct_extract struct_insert struct_pack substr substring subtract suffix sum tan tanh time_bucket timezone to_base64 to_centuries
	to_days to_decades to_hex to_hours to_json to_microseconds to_millennia to_milliseconds to_minutes to_months to_quarters to_seconds
	to_timestamp to_weeks to_years today transaction_timestamp translate trim trunc try_strptime typeof ucase unhex unicode unnest upper
	url_decode url_encode uuid uuidv4 var_pop var_samp variance week weekday weekofyear xor year yearweek`)
