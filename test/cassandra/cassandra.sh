#!/usr/bin/env bash
# Runs real Apache Cassandra on loopback, without Docker. Needs Maven 3.10, and a JDK 17 that java17.sh finds.
set -euo pipefail

usage() {
  cat >&2 <<'USAGE'
usage: cassandra.sh start [--port N] [--nodes 1|3] [--tuned] [--sync periodic|batch] [--secure]
       cassandra.sh stop  [--port N]
       cassandra.sh kill|restart --node N [--port N] [--sync periodic|batch]
       cassandra.sh fetch

start prints one line per node, "ADDRESS:PORT PID", once all of them accept clients.
stop ends those processes and deletes their data. Clusters on different ports are independent.
kill ends one node with SIGKILL and keeps its data; restart starts it again as it was started, but for --sync.
fetch downloads Cassandra, which start otherwise does the first time.

  --port   the CQL port (default 19042); the next one up carries gossip
  --tuned  benchmark settings in place of test settings
  --sync   commitlog_sync: batch fsyncs before each reply (default periodic)
  --secure passwords, permissions and TLS, with the superuser cassandra, whose password is
           cassandra; each line then ends with the file of its certificate, which is for localhost
USAGE
  exit 2
}

here=$(cd "$(dirname "$0")" && pwd)
version=$(sed -n 's|.*<cassandra.version>\(.*\)</cassandra.version>.*|\1|p' "$here/pom.xml")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/partita
jars=$cache/cassandra-$version

verb=${1:-} port=19042 node= nodes=1 tuned=false sync=periodic resync= secure=false
shift || usage
while (($#)); do
  case $1 in
    --port) port=$2; shift ;;
    --node) node=$2; shift ;;
    --nodes) nodes=$2; shift ;;
    --sync) sync=$2 resync=$2; shift ;;
    --tuned) tuned=true ;;
    --secure) secure=true ;;
    *) usage ;;
  esac
  shift
done
[[ $port =~ ^[0-9]+$ && $nodes =~ ^[13]$ && $sync =~ ^(periodic|batch)$ ]] || usage
cluster=$cache/cluster-$port

resolve() {
  "$here/java17.sh" >/dev/null
  [[ -d $jars ]] && return
  mvn -B -q -f "$here/pom.xml" dependency:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$jars.partial" >&2
  mv "$jars.partial" "$jars"
}

config() {
  local n=$1 tokens=(-9223372036854775808 -3074457345618258603 3074457345618258602)
  cat <<YAML
cluster_name: judge
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters: [{seeds: "127.0.0.1:$((port + 1))"}]
listen_address: 127.0.0.$n
rpc_address: 127.0.0.$n
native_transport_port: $port
storage_port: $((port + 1))
num_tokens: 1
initial_token: "${tokens[n - 1]}"
auto_bootstrap: false
auto_snapshot: false
commitlog_sync: $sync
YAML
  [[ $sync == batch ]] || echo "commitlog_sync_period: 10000ms"
  if $secure; then
    cat <<YAML
authenticator: PasswordAuthenticator
authorizer: CassandraAuthorizer
roles_validity: 0ms
permissions_validity: 0ms
credentials_validity: 0ms
client_encryption_options:
  {enabled: true, optional: false, store_type: PKCS12, keystore: "$cluster/keys.p12", keystore_password: throwaway}
YAML
  fi
  if $tuned; then
    cat <<YAML
storage_compatibility_mode: NONE
memtable: {configurations: {default: {class_name: TrieMemtable}}}
memtable_allocation_type: offheap_objects
sstable: {selected_format: bti}
default_compaction: {class_name: UnifiedCompactionStrategy, parameters: {scaling_parameters: T4}}
paxos_variant: v2
# Until it is warm, it may fall far behind the requests in flight.
read_request_timeout: 2m
range_request_timeout: 2m
write_request_timeout: 2m
native_transport_timeout: 2m
counter_write_request_timeout: 2m
cas_contention_timeout: 2m
YAML
  else
    # In a smaller one, a long statement may be evicted before its first use.
    echo "prepared_statements_cache_size: 128MiB"
  fi
}

certify() {
  local store=(-alias node -keystore "$cluster/keys.p12" -storepass throwaway)
  keytool -genkeypair "${store[@]}" -keyalg EC -dname CN=localhost -ext san=dns:localhost 2>/dev/null
  keytool -exportcert "${store[@]}" -rfc >"$cluster/certificate.pem"
}

launch() {
  local n=$1 dir=$cluster/node$1 java package flags
  java=$("$here/java17.sh")
  mkdir -p "$dir/triggers"
  config "$n" >"$dir/cassandra.yaml"
  flags=(
    -javaagent:"$(echo "$jars"/jamm-*.jar)"
    -Dcassandra-foreground=yes -Dcassandra.config="file://$dir/cassandra.yaml"
    -Dcassandra.storagedir="$dir" -Dcassandra.triggers_dir="$dir/triggers"
    -Dlogback.configurationFile="$here/logback.xml"
    -Djdk.attach.allowAttachSelf=true -Dio.netty.tryReflectionSetAccessible=true
    -Dcassandra.skip_wait_for_gossip_to_settle=0
  )
  ! $secure || flags+=(
    -Dcassandra.superuser_setup_delay_ms=0 -Dcassandra.role_password_update_min_interval_in_ms=0
    -Dcassandra.auth_bcrypt_gensalt_log2_rounds=4
  )
  if $tuned; then
    flags+=(-Xms4g -Xmx4g -XX:+UseG1GC -XX:+AlwaysPreTouch)
  else
    flags+=(-Xms1g -Xmx$((nodes == 1 ? 3 : 1))g -XX:+UseParallelGC)
    # One of several nodes may be killed, and must then find its schema on disk.
    ((nodes > 1)) || flags+=(-Dcassandra.unsafesystem=true -Dcassandra.test.flush_local_schema_changes=false)
  fi
  for package in java.base/{jdk.internal.misc,java.lang.ref,jdk.internal.util} \
    java.management/com.sun.jmx.remote.security java.management.rmi/com.sun.jmx.remote.internal.rmi \
    java.rmi/sun.rmi.{registry,server} java.sql/java.sql jdk.unsupported/sun.misc; do
    flags+=(--add-exports "$package=ALL-UNNAMED")
  done
  for package in java.base/java.{io,lang,lang.module,lang.reflect,math,nio,util,util.concurrent,util.concurrent.atomic} \
    java.base/jdk.internal.{loader,math,module,ref,reflect,util.jar} java.base/sun.nio.ch \
    jdk.management/com.sun.management.internal; do
    flags+=(--add-opens "$package=ALL-UNNAMED")
  done
  nohup "$java" "${flags[@]}" -cp "$jars/*" org.apache.cassandra.service.CassandraDaemon \
    </dev/null >"$dir/log" 2>&1 &
  echo $! >"$dir/pid"
}

# running tells whether the process that a node's pid file names is still that node.
running() {
  [[ -f $1/pid && $(ps -ww -o args= -p "$(<"$1/pid")") == *"storagedir=$1 "* ]]
}

await() {
  local n=$1 dir=$cluster/node$1
  for _ in {1..1500}; do
    sleep 0.2
    if grep -q 'Starting listening for CQL clients' "$dir/log" &&
      { ! $secure || grep -q 'Created default superuser' "$cluster"/node*/log || [[ $verb == restart ]]; }; then
      echo "127.0.0.$n:$port $(<"$dir/pid")$(! $secure || echo " $cluster/certificate.pem")"
      return
    fi
    running "$dir" || break
  done
  echo "node $n did not start; its log ends:" >&2
  tail -n 20 "$dir/log" >&2
  stop
  exit 1
}

end() {
  local dir=$1 pid
  running "$dir" || return 0
  pid=$(<"$dir/pid")
  kill -9 "$pid"
  # The ports are free only once the last of its threads has gone.
  while running "$dir" || (($(ps -o nlwp= -p "$pid" 2>/dev/null || echo 0) > 1)); do sleep 0.1; done
}

stop() {
  local dir
  for dir in "$cluster"/node*; do
    end "$dir"
  done
  rm -rf "$cluster"
}

case $verb in
  start)
    if running "$cluster/node1"; then
      echo "Cassandra already runs on port $port; stop it first, or choose another --port" >&2
      exit 1
    fi
    resolve
    stop
    mkdir -p "$cluster"
    echo "$nodes $tuned $sync $secure" >"$cluster/settings"
    ! $secure || certify
    for ((n = 1; n <= nodes; n++)); do
      launch "$n"
      await "$n"
    done
    ;;
  fetch) resolve ;;
  stop) stop ;;
  kill | restart)
    if [[ ! $node =~ ^[1-3]$ || ! -d $cluster/node$node ]]; then
      echo "the cluster on port $port has no node '$node'" >&2
      exit 1
    fi
    end "$cluster/node$node"
    if [[ $verb == restart ]]; then
      read -r nodes tuned sync secure <"$cluster/settings"
      secure=${secure:-false}
      sync=${resync:-$sync}
      launch "$node"
      await "$node"
    fi
    ;;
  *) usage ;;
esac
