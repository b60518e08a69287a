"""Reads the backfill's exports with pyarrow, and holds every row against what the logs were made from.

Arguments: the number of traces, how many of them have two lines, and the factor that made their ids.
"""
import re
import sys

import pyarrow
import pyarrow.ipc
import pyarrow.parquet

traces, twice, factor = map(int, sys.argv[1:])
inverse = pow(factor, -1, 2**64)
MILLISECOND, DAY = 10**6, 86400 * 10**9


def nanoseconds(took):
    """Reads the text of an interval that has days, a time, or both."""
    days, hours, minutes, seconds, fraction = re.fullmatch(r"(?:(\d+) days? ?)?(?:(\d+):(\d+):(\d+)(?:\.(\d+))?)?", took).groups("0")
    return int(days) * DAY + ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 10**9 + int(fraction.ljust(9, "0"))


def check(name, batches):
    seen, previous = bytearray(traces + 1), float("inf")
    for batch in batches:
        for trace, took in zip(batch.column("trace_id").to_pylist(), batch.column("took").to_pylist()):
            if trace == "ab12":  # last year's
                number, want = traces, 99 * 3600 * 10**9
            else:
                number = int(trace, 16) * inverse % 2**64
                want = traces * MILLISECOND if number < twice else 0
            if number > traces or seen[number] or nanoseconds(took) != want or want > previous:
                sys.exit(f"{name}: the row {trace}, {took} is wrong, repeated or out of order")
            seen[number], previous = 1, want
    if 0 in seen:
        sys.exit(f"{name}: {seen.count(0)} rows are missing")


check("took.parquet", pyarrow.parquet.ParquetFile("took.parquet").iter_batches())
check("took.arrows", pyarrow.ipc.open_stream("took.arrows"))
print(pyarrow.__version__)
