#!/usr/bin/env bash
# Prints the path of JDK 17's java, the latest that Cassandra 5 and Spark 3.5 run on.
set -euo pipefail

for home in "${JAVA17_HOME:-}" "${JAVA_HOME:-}" /usr/lib/jvm/* /Library/Java/JavaVirtualMachines/*/Contents/Home; do
  if grep -qs '^JAVA_VERSION="17[."]' "$home/release" && [[ -x $home/bin/javac ]]; then
    echo "$home/bin/java"
    exit
  fi
done
echo "no JDK 17 was found: install one (on Debian, openjdk-17-jdk-headless), or set JAVA17_HOME to its folder" >&2
exit 1
