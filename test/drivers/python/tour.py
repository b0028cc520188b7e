"""Takes the Python driver on the tour that tour_test.go describes. Arguments: HOST PORT [VERSION]."""

import sys

from cassandra import InvalidRequest
from cassandra.cluster import Cluster
from cassandra.query import BatchStatement


def show(label, *values):
    print(f"{label}:", *(str(v).lower() if isinstance(v, bool) else v for v in values))


def write(session):
    insert = session.prepare("INSERT INTO tour.notes (owner, n, tags, at) VALUES (?, ?, ?, ?)")
    batch = BatchStatement()
    for n in range(25):
        run = session.execute if n < 20 else batch.add
        run(insert, ("user1", n, {"b", "a"}, ("Zürich", n)))
    session.execute(batch)
    show("applied", session.execute("INSERT INTO tour.notes (owner, n) VALUES ('user1', 0) IF NOT EXISTS").was_applied)


def read(session):
    select = session.prepare("SELECT * FROM tour.notes WHERE owner = ?")
    select.fetch_size = 10
    result = session.execute(select, ["user1"])
    rows, pages = list(result.current_rows), 1
    while result.has_more_pages:
        result.fetch_next_page()
        rows, pages = rows + result.current_rows, pages + 1
    show("rows", len(rows), "in", pages, "pages")
    show("first", rows[0].n, ",".join(rows[0].tags), rows[0].at.city)

    session.execute("ALTER TABLE tour.notes ADD body text")
    show("columns after ALTER", len(session.execute(select, ["user1"]).one()))
    table = session.cluster.metadata.keyspaces["tour"].tables["notes"]
    show("key", ",".join(c.name for c in table.primary_key), "DESC" if table.clustering_key[0].is_reversed else "ASC")
    show("columns", ",".join(sorted(table.columns)))

    show("traced", bool(session.execute(select, ["user1"], trace=True).get_query_trace().events))
    try:
        session.execute("SELECT * FROM tour.notes WHERE n = 1")
    except InvalidRequest as e:
        show("asks for filtering", "ALLOW FILTERING" in str(e))


def main(host, port, version=None):
    pinned = {"protocol_version": int(version)} if version else {}
    with Cluster([host], port=int(port), **pinned) as cluster:
        session = cluster.connect()
        session.execute("CREATE KEYSPACE tour WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}")
        session.execute("CREATE TYPE tour.place (city text, floor int)")
        session.execute("""CREATE TABLE tour.notes (owner text, n int, tags set<text>, at frozen<place>,
            PRIMARY KEY (owner, n)) WITH CLUSTERING ORDER BY (n DESC)""")
        write(session)
        read(session)


main(*sys.argv[1:])
