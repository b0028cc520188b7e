package cli

import (
	"fmt"
	"strings"
	"testing"
)

// These designs are only made for billions of rows, and a few rows show that they
// are stored, reopened, migrated and read rightly.

func csvOf(statements string) []string { return words("shell huge.cql --format csv -e", statements) }

func TestASeriesOfNumbersIsCutByTime(t *testing.T) {
	t.Chdir(t.TempDir())
	const series = `CREATE ENTITY ticks (id int PRIMARY KEY, meter int DISTINCT 10, n %s) WITH rows_per_day = 500000;
		CREATE QUERY latest AS SELECT n FROM ticks WHERE meter = ? ORDER BY n DESC LIMIT 10;`
	const ask = "SELECT n FROM ticks WHERE meter = 1 "
	write(t, "huge.cql", fmt.Sprintf(series, "bigint"))
	rows := "id,meter,n\n1,1,999\n2,1,1000\n3,1,-1\n4,1,\n5,1,9223372036854775807\n6,1,-9223372036854775808\n7,1,2500\n8,2,5\n"
	invocation{args: words("load huge.cql --into ticks -"), stdin: rows, stdout: "Loaded 8 rows"}.verify(t)
	answers := []invocation{
		{args: csvOf("PAGING 2;" + ask + "ORDER BY n DESC"), stdout: "n\n9223372036854775807\n2500\n1000\n999\n-1\n-9223372036854775808\n\n", stderr: "page"},
		{args: csvOf(ask + "AND n > -2 AND n <= 1000 ORDER BY n"), stdout: "n\n-1\n999\n1000\n"},
		{args: csvOf(ask + "AND n < 1000 ORDER BY n DESC"), stdout: "n\n999\n-1\n-9223372036854775808\n"},
		{args: csvOf(ask + "AND n = 2500"), stdout: "n\n2500\n"},
	}
	answers[1].verify(t)

	write(t, "huge.cql", fmt.Sprintf(series, "bigint PER_DAY 1000"))
	invocation{args: words("migrate huge.cql --redesign --drop"), stdout: "keyed by (meter, n_"}.verify(t)
	// The stored width stands, whatever the figure says later.
	for _, column := range []string{"bigint PER_DAY 1000", "bigint PER_DAY 7", "bigint"} {
		write(t, "huge.cql", fmt.Sprintf(series, column))
		for _, i := range answers {
			i.verify(t)
		}
	}
	invocation{args: words("verify huge.cql"), stdout: "No mismatch"}.verify(t)

	write(t, "huge.cql", fmt.Sprintf(series, "text PER_DAY 7"))
	invocation{args: words("design huge.cql"), code: exitFailed, stderr: "PER_DAY is for an int or bigint"}.verify(t)
}

func TestAGroupingOfTooManyRowsScans(t *testing.T) {
	t.Chdir(t.TempDir())
	const (
		entity = "CREATE ENTITY cars (id int PRIMARY KEY, brand text DISTINCT 50, seats int) WITH rows = 5000000000;"
		ask    = "SELECT brand, count(*) AS n FROM cars GROUP BY brand ORDER BY brand"
		query  = "CREATE QUERY brands WITH per_second = 0 AS " + ask + ";"
	)
	answer := invocation{args: csvOf(ask), stdout: "brand,n\na,2\nb,1\n"}
	write(t, "huge.cql", entity)
	invocation{args: words("load huge.cql --into cars -"), stdin: "id,brand\n1,a\n2,b\n3,a\n", stdout: "Loaded 3 rows"}.verify(t)

	write(t, "huge.cql", entity+query)
	answer.verify(t) // the query needs no new table
	invocation{args: words("design huge.cql"), stdout: "so it scans"}.verify(t)
	invocation{args: words("design huge.cql"), stdout: "No partition exceeds"}.verify(t)
	invocation{args: csvOf("SELECT id FROM cars WHERE seats = 2"), code: exitFailed, stderr: "ALLOW FILTERING"}.verify(t)

	write(t, "huge.cql", strings.Replace(entity, "seats int", "seats int, doors int", 1)+query)
	invocation{args: words("migrate huge.cql --redesign"), stdout: "now runs"}.verify(t)
	answer.verify(t)
	invocation{args: words("shell --format csv -e", "USE huge;"+ask), stdout: answer.stdout}.verify(t)
}
