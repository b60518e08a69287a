"""Uses the database that is served in a directory, and prints what comes back."""
import datetime
import decimal
import sys
import uuid

import psycopg
from psycopg.types.json import Jsonb

values = [
    7, 2**40, 0.1, decimal.Decimal("12.50"), "it's", b"\x00\\\xff", True, None, [1, None, 3], ["a b", '"'], uuid.UUID(int=5),
    datetime.date(2024, 2, 29), datetime.time(1, 2, 3, 4), datetime.datetime(2024, 1, 2, 3, 4, 5, 6), datetime.timedelta(days=1, seconds=2),
    datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone.utc),
]

with psycopg.connect(host=sys.argv[1], port=5432, user="anyone") as conn:
    for binary in False, True:
        for value in values:
            if value == ["a b", '"']:
                (back,) = conn.execute("SELECT %s::text[]", [value], binary=binary).fetchone()
            else:
                (back,) = conn.execute("SELECT %s", [value], binary=binary).fetchone()
            if back != value:
                print("sent", repr(value), "and got", repr(back))
    print(conn.execute("SELECT email, plan, tags, settings, photo FROM people WHERE id = ANY(%s) ORDER BY id", [[1, 2]]).fetchall())

    with conn.cursor() as cursor:
        cursor.executemany("INSERT INTO people (email, settings) VALUES (%s, %s)", [(f"{n}@example.com", Jsonb({"n": n})) for n in range(8)])
        with cursor.copy("COPY orders (person_id, total, weight) FROM STDIN") as copy:
            copy.write_row((2, decimal.Decimal("0.25"), 1e-7))
    conn.commit()

    try:
        with conn.transaction():
            conn.execute("INSERT INTO people (email) VALUES (%s)", ["a@example.com"])
    except psycopg.errors.UniqueViolation as error:
        print(error.sqlstate)
    for _ in range(7):  # it prepares a statement that is run often
        count = conn.execute("SELECT count(*) FROM people WHERE email LIKE %s", ["%example%"]).fetchone()
    print(count, conn.execute("SELECT * FROM spending ORDER BY person_id").fetchall())
    conn.rollback()
