"""Prepares and runs statements, and prints the first column of each row.

Arguments: HOST PORT STATEMENTS, the last a JSON list of {"Text": ..., "Values": [...]}.
"""

import json
import sys
import uuid

from cassandra.cluster import Cluster


def main(host, port, statements):
    with Cluster([host], port=int(port)) as cluster:
        session = cluster.connect()
        for statement in json.loads(statements):
            prepared = session.prepare(statement["Text"])
            values = [
                uuid.UUID(value) if marker.type.typename.endswith("uuid") else value
                for marker, value in zip(prepared.column_metadata, statement["Values"])
            ]
            for row in session.execute(prepared, values):
                print(row[0])


main(*sys.argv[1:])
