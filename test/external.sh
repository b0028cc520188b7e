#!/usr/bin/env bash
# Runs the tests tagged external: those that need other languages' drivers, or real Cassandra.
# Needs Go 1.27, Node.js 26, Java 25, Maven 3.10 and tmux; JDK 17 for Cassandra and Spark; and the Python
# of .python-version, the latest that the Python driver is built for. All else goes into the user's cache.
#
#   test/external.sh [PACKAGE...]     all packages by default
#
# It starts and stops a Cassandra of its own, unless PARTITA_CASSANDRA gives the HOST:PORT of one.
set -euo pipefail
cd "$(dirname "$0")/.."

drivers=test/drivers
port=${PARTITA_CASSANDRA_PORT:-19142}
# The folder is named for the pinned versions, so that changing one installs afresh.
pins=$(cat .python-version $drivers/{python/requirements.txt,node/package.json,java/pom.xml} | cksum | cut -d' ' -f1)
export PARTITA_DRIVERS=${XDG_CACHE_HOME:-$HOME/.cache}/partita/drivers-$pins
PARTITA_SPARK=${PARTITA_DRIVERS%/*}/spark-$(cksum <$drivers/spark/pom.xml | cut -d' ' -f1)
export PARTITA_SPARK

install_spark() {
  [[ -f $PARTITA_SPARK/installed ]] && return
  echo "installing Spark into $PARTITA_SPARK"
  mvn -B -q -f $drivers/spark/pom.xml dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$PARTITA_SPARK"
  touch "$PARTITA_SPARK/installed"
}

install_drivers() {
  local dir=$PARTITA_DRIVERS
  [[ -f $dir/installed ]] && return
  echo "installing the drivers into $dir"
  mkdir -p "$dir/node"
  "python$(<.python-version)" -m venv "$dir/python"
  "$dir/python/bin/pip" install --quiet --disable-pip-version-check -r $drivers/python/requirements.txt
  cp $drivers/node/package.json "$dir/node"
  npm install --prefix "$dir/node" --silent --no-audit --no-fund --ignore-scripts
  mvn -B -q -f $drivers/java/pom.xml dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$dir/java"
  touch "$dir/installed"
}

# test_files lists the test files that the go command sees, given its arguments.
test_files() {
  go list -e -f '{{range .TestGoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{.}}
{{end}}' "$@" | sort
}

(($#)) || set -- ./...
tagged=$(comm -13 <(test_files "$@") <(test_files -tags external "$@"))
[[ $tagged ]] || { echo "no external tests in $*" >&2; exit 1; }

install_drivers
[[ $tagged != *spark_test.go* ]] || install_spark
if [[ -z ${PARTITA_CASSANDRA:-} ]]; then
  node=$(test/cassandra/cassandra.sh start --port "$port")
  trap 'test/cassandra/cassandra.sh stop --port "$port"' EXIT
  export PARTITA_CASSANDRA=${node%% *}
fi

# One package at a time, since they share Cassandra. Each runs whole, as a tagged file may add
# Cassandra as a target of the package's other tests.
mapfile -t packages < <(sed 's|/[^/]*$||' <<<"$tagged" | sort -u)
go test -tags external -p 1 -count=1 -timeout 10m "${packages[@]}" </dev/null
