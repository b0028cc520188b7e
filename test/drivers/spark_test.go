//go:build external

package drivers

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const brandsModel = `
CREATE ENTITY vehicles (id int PRIMARY KEY, brand text, color text, wheel_size double);
CREATE QUERY of_color AS SELECT * FROM vehicles WHERE color = ?;`

func TestSparkAgreesOnBrands(t *testing.T) {
	jars := os.Getenv("PARTITA_SPARK")
	if jars == "" {
		t.Skip("PARTITA_SPARK is not set; run test/external.sh")
	}
	cassandra, keyspace := borrowKeyspace(t)
	const rows, brands = 600, 7
	file := "id,brand,color,wheel_size\n"
	for i := range rows {
		size := fmt.Sprint(14 + float64(i%23)/3)
		if i%11 == 0 {
			size = ""
		}
		file += fmt.Sprintf("%d,brand%d,color%d,%s\n", i, i%brands, i%3, size)
	}
	model, data, input := scratch(t, keyspace+".cql", brandsModel), "--data="+t.TempDir(), scratch(t, "in.csv", file)

	// On a cluster the deleted row leaves a marker, which neither side may count.
	var own []string
	for _, target := range []string{data, "--cluster=" + cassandra} {
		partita(t, "load", target, model, "--into=vehicles", input)
		own = append(own, partita(t, "shell", target, model, "--format=csv", "-e", `DELETE FROM vehicles WHERE id = 1;
			SELECT brand, count(*), avg(wheel_size) FROM vehicles GROUP BY brand ALLOW FILTERING`))
		if n := strings.Count(partita(t, "dump", target, model, "--from=vehicles"), "\n"); n != rows {
			t.Errorf("the dump of %s has %d lines", target, n)
		}
	}
	want := strings.Split(strings.TrimSpace(own[0]), "\n")[1:]
	if own[0] != own[1] || len(want) != brands || !strings.HasPrefix(want[1], "brand1,85,") {
		t.Fatalf("embedded gave\n%sand the cluster\n%s", own[0], own[1])
	}

	table := "/" + keyspace + "/vehicles_by_id"
	targets := []string{cassandra + table, start(t, data).Address + table}
	args := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-Djava.io.tmpdir=" + t.TempDir(), "-cp", filepath.Join(jars, "*")}
	for _, opened := range []string{"sun.nio.ch", "java.nio", "java.lang.invoke", "java.util"} {
		args = append(args, "--add-opens=java.base/"+opened+"=ALL-UNNAMED")
	}
	t.Setenv("SPARK_LOCAL_IP", "127.0.0.1")
	java := strings.TrimSpace(output(t, "../cassandra/java17.sh")) // the connector has no release for Spark 4
	out := output(t, java, append(append(args, "spark/Brands.java"), targets...)...)
	for _, target := range targets {
		for _, line := range want {
			at := strings.LastIndex(line, ",") + 1
			_, rest, _ := strings.Cut(out, target+","+line[:at])
			got, _, _ := strings.Cut(rest, "\n")
			theirs, err := strconv.ParseFloat(got, 64)
			ours, _ := strconv.ParseFloat(line[at:], 64)
			if err != nil || math.Abs(theirs-ours) > 1e-9 || strings.Count(out, target) != brands {
				t.Fatalf("Partita has %s, and Spark\n%s", line, out)
			}
		}
	}
}
