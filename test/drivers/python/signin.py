"""Signs in over TLS with each password, in each version. Arguments: HOST PORT CERTIFICATE PASSWORD..."""
import ssl
import sys

from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster, NoHostAvailable

host, port, certificate, *passwords = sys.argv[1:]
context = ssl.create_default_context(cafile=certificate)
for password in passwords:
    outcomes = set()
    for version in (3, 4, 5):
        with Cluster([host], port=int(port), protocol_version=version, connect_timeout=60, control_connection_timeout=60,
                     ssl_context=context, ssl_options={"server_hostname": "localhost"},
                     auth_provider=PlainTextAuthProvider("root", password)) as cluster:
            try:
                outcomes.add(cluster.connect().execute("LIST USERS").one().name)
            except NoHostAvailable as failure:
                outcomes.update("refused" if "are incorrect" in str(e) else repr(e) for e in failure.errors.values())
    print(*outcomes)
