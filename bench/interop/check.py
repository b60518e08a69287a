"""Checks that pyarrow, Polars and Spark read the same values from partitioned exports with every type,
and that Cairn reads what they write. Spark runs in this process, on the loopback interface, and needs Java.

Usage: python check.py PATH_OF_CAIRN
"""
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import date, datetime, timedelta, timezone
from datetime import time as clock
from decimal import Decimal

os.environ.update(TZ="UTC", SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, LC_ALL="C.UTF-8",
                  POLARS_UNKNOWN_EXTENSION_TYPE_BEHAVIOR="load_as_storage")
time.tzset()

import pandas
import polars
import pyarrow
import pyarrow.dataset
import pyspark
from pyspark.sql import Row, SparkSession

CAIRN = os.path.abspath(sys.argv[1])
ID = "0e984725-c51c-4bf4-9960-e1c80e27aba0"

# Each type has two values: as SQL, and as every reader must give them. A third row is all NULL.
TYPES = {
    "BOOLEAN": [("true", True), ("false", False)],
    **{name: [(f"'{low}'", low), (f"'{high}'", high)] for name, low, high in [
        ("TINYINT", -2**7, 2**7 - 1), ("SMALLINT", -2**15, 2**15 - 1), ("INTEGER", -2**31, 2**31 - 1), ("BIGINT", -2**63, 2**63 - 1),
        ("UTINYINT", 0, 2**8 - 1), ("USMALLINT", 0, 2**16 - 1), ("UINTEGER", 0, 2**32 - 1), ("UBIGINT", 0, 2**64 - 1),
        ("HUGEINT", 1 - 10**38, 10**38 - 1)]},
    "FLOAT": [("1.5", 1.5), ("'-inf'", -math.inf)],
    "DOUBLE": [("0.1", 0.1), ("'nan'", "nan")],
    **{name: [(f"'{digits}'", Decimal(digits)), (f"'-{digits}'", Decimal("-" + digits))] for name, digits in [
        ("DECIMAL(4,1)", "999.9"), ("DECIMAL(18,2)", "9007199254740993.07"), ("DECIMAL(38,10)", "9" * 28 + ".0000000001")]},
    "VARCHAR": [("'São Paulo 🌍'", "São Paulo 🌍"), ("''", "")],
    "BLOB": [(r"'\x00\xFFA'", b"\0\xffA"), ("''", b"")],
    "UUID": [(f"'{ID}'", ID), (f"'{'f' * 32}'", str(uuid.UUID("f" * 32)))],
    "JSON": [("""'{"a":[1]}'""", '{"a":[1]}'), ("'7'", "7")],
    "DATE": [("'0001-01-01'", date(1, 1, 1)), ("'9999-12-31'", date(9999, 12, 31))],
    "TIME": [("'00:00:00'", "00:00:00"), ("'23:59:59.999999'", "23:59:59.999999")],
    "TIMESTAMP": [("'1500-02-03 04:05:06'", datetime(1500, 2, 3, 4, 5, 6)), ("'1969-12-31 23:59:59.999999'", datetime(1969, 12, 31, 23, 59, 59, 999999))],
    "TIMESTAMPTZ": [("'2026-01-06 10:00:00+09'", datetime(2026, 1, 6, 1)), ("'1900-01-01 00:00:00.5+00'", datetime(1900, 1, 1, 0, 0, 0, 500000))],
    "TIMESTAMP_NS": [(f"'{text}'", text) for text in ["2026-01-02 03:04:05.123456789", "1969-12-31 23:59:59.999999999"]],
    "INTERVAL": [("'90 minutes'", "01:30:00"), ("'1 month -2 days 3 microseconds'", "1 month -2 days 00:00:00.000003")],
    "INTEGER[][]": [("[[1, NULL], [], NULL]", [[1, None], [], None]), ("[]", [])],
    "STRUCT(n INTEGER, spans INTERVAL[])": [("{n: 1, spans: ['1 day']}", {"n": 1, "spans": ["1 day"]}), ("{n: NULL, spans: NULL}", {"n": None, "spans": None})],
    "MAP(VARCHAR, DATE)": [("MAP {'a': '2026-01-02', 'b': NULL}", {"a": date(2026, 1, 2), "b": None}), ("MAP {}", {})],
}
CITIES = ["São Paulo", "東京", "a/b=c%41 +d:e", "NULL", "_x.", " ", None]
DAYS = [date(2026, 1, 2), date(2026, 1, 3)]  # the second is appended


def cairn(sql, *flags):
    done = subprocess.run([CAIRN, "sql", ":memory:", sql, *flags], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{sql[:200]}: {done.stderr}")
    return done.stdout


def export(path, options):
    """Writes the directory in two steps, and returns the rows that it must hold."""
    want = []
    for day in DAYS:
        selects = []
        for city in CITIES:
            for row in range(3):
                pairs = [values[row] if row < 2 else ("NULL", None) for values in TYPES.values()]
                casts = ", ".join(f"CAST({sql} AS {name}) c{i}" for i, (name, (sql, _)) in enumerate(zip(TYPES, pairs)))
                selects.append(f"SELECT {len(want)} id, {'NULL' if city is None else repr(city)} city, DATE '{day}' AS day, {casts}")
                want.append({"id": len(want), "city": city, "day": str(day), **{f"c{i}": value for i, (_, value) in enumerate(pairs)}})
        cairn(f"COPY ({' UNION ALL '.join(selects)}) TO '{path}' (PARTITION_BY (day, city), APPEND, {options})")
    return want


def plain(value, name):
    """Undoes the differences in how the readers hand one and the same value to Python."""
    if isinstance(value, Row):
        return value.asDict()
    if isinstance(value, bytearray):
        return bytes(value)
    if isinstance(value, bytes) and name != "BLOB":
        return str(uuid.UUID(bytes=value)) if name == "UUID" else value.decode()
    if isinstance(value, list) and name.startswith("MAP"):
        return dict(entry.values() if isinstance(entry, dict) else entry for entry in value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(timezone.utc).replace(tzinfo=None)
    if value is not None and (name in ("UUID", "TIME", "TIMESTAMP_NS", "day") or value != value):
        return str(value)
    return value


failures = []


def compare(title, got, want):
    names = {"day": "day", **{f"c{i}": name for i, name in enumerate(TYPES)}}
    wrong = [] if len(got) == len(want) else [f"{len(got)} rows, not {len(want)}"]
    for row, wanted in zip(sorted(got, key=lambda row: row["id"]), want):
        wrong += [f"{names.get(key, key)}: {row[key]!r}, not {value!r}" for key, value in wanted.items() if plain(row[key], names.get(key, "")) != value]
    print(f"{title}: {sum(map(len, want))} values,", "; ".join(dict.fromkeys(wrong)) or "all the same", flush=True)
    failures.extend(wrong)


def with_pyarrow(path, format):
    table = pyarrow.dataset.dataset(path, format=format, partitioning="hive").to_table()
    table.validate(full=True)
    return table.to_pylist()


def with_polars(frame):
    nanoseconds = polars.selectors.datetime("ns").dt.to_string("%F %T%.9f")  # Python's datetime would drop them
    return frame.with_columns(nanoseconds).collect().to_dicts()


def check_exports(spark):
    want = export("standard", "FORMAT parquet")
    compare("pyarrow reads Parquet", with_pyarrow("standard", "parquet"), want)
    compare("Polars reads Parquet", with_polars(polars.scan_parquet("standard", hive_partitioning=True)), want)
    want = export("ipc", "FORMAT arrow")
    compare("pyarrow reads Arrow", with_pyarrow("ipc", "ipc"), want)
    compare("Polars reads Arrow", with_polars(polars.scan_ipc("ipc", hive_partitioning=True)), want)
    want = export("spark", "FORMAT parquet, FLAVOR spark")
    compare("pyarrow reads the flavor spark", with_pyarrow("spark", "parquet"), want)
    compare("Polars reads the flavor spark", with_polars(polars.scan_parquet("spark", hive_partitioning=True)), want)
    compare("Spark reads the flavor spark", [row.asDict() for row in spark.read.parquet("spark").collect()], want)


def check_imports(spark):
    def read(path):
        return [json.loads(line) for line in cairn(f"FROM '{path}'", "--format", "ndjson").splitlines()]

    rows = [{"id": 0, "took": timedelta(minutes=90), "city": "São Paulo"}, {"id": 1, "took": None, "city": "a/b%"}]
    want = [{**rows[0], "took": "01:30:00"}, rows[1]]
    pandas.DataFrame(rows).to_parquet("from_pandas", partition_cols=["city"])
    compare("Cairn reads pandas", read("from_pandas"), want)
    polars.DataFrame(rows).write_parquet("from_polars", partition_by="city")
    compare("Cairn reads Polars", read("from_polars"), want)
    spark.createDataFrame(rows, "id int, took interval day to second, city string").write.partitionBy("city").parquet("from_spark")
    compare("Cairn reads Spark", read("from_spark"), want)
    moment = "2026-01-02 03:04:05.1234567"
    pandas.DataFrame({"id": [0], "at": [pandas.Timestamp(moment)]}).to_parquet("int96.parquet", use_deprecated_int96_timestamps=True)
    compare("Cairn reads INT96", read("int96.parquet"), [{"id": 0, "at": moment}])


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    print(f"pyarrow {pyarrow.__version__}, Polars {polars.__version__}, Spark {pyspark.__version__}, pandas {pandas.__version__}")
    settings = {"driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1", "ui.enabled": "false", "ui.showConsoleProgress": "false", "sql.session.timeZone": "UTC"}
    session = SparkSession.builder.master("local[1]").config(map={"spark." + key: value for key, value in settings.items()}).getOrCreate()
    try:
        check_exports(session)
        check_imports(session)
    finally:
        session.stop()
sys.exit(1 if failures else 0)
