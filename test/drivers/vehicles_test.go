package drivers

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const vehiclesModel = "../../examples/vehicles/vehicles.cql"

// statement is CQL with markers, whose values are strings and ints. A string
// that looks like a UUID is one.
type statement struct {
	Text   string
	Values []any
}

// runner runs statements through some client, and returns the first column of
// all their rows.
type runner func(t *testing.T, address string, statements []statement) []string

func runGocql(t *testing.T, address string, statements []statement) (names []string) {
	session, err := newCluster(address).CreateSession()
	check(t, err)
	defer session.Close()
	for _, s := range statements {
		iter := session.Query(s.Text, s.Values...).Iter()
		for name := ""; iter.Scan(&name); {
			names = append(names, name)
		}
		check(t, iter.Close())
	}
	return names
}

func TestVehiclesThroughGocql(t *testing.T) { testVehicles(t, runGocql) }

// testVehicles finds a vehicle by each attribute, and after a change of color
// under the new one only, before and after kill -9.
func testVehicles(t *testing.T, run runner) {
	const (
		comet, hauler = "00000001-0000-1000-8000-000000000000", "00000002-0000-1000-8000-000000000000"
		insert        = "INSERT INTO vehicles.vehicles (id, name, color, body_type, year, model, brand) VALUES (?, ?, ?, ?, ?, ?, ?)"
	)
	by := func(column string, value any) statement {
		return statement{"SELECT name FROM vehicles.vehicles WHERE " + column + " = ?", []any{value}}
	}
	// The other vehicle stands between the answers, so that each must be its own.
	expect := func(address, color, otherColor string) {
		t.Helper()
		queries := []statement{by("color", otherColor), by("id", hauler)}
		want := []string{"Hauler"}
		for column, value := range map[string]any{
			"id": comet, "color": color, "body_type": "sedan", "year": 2021, "model": "Comet", "brand": "Aurora",
		} {
			queries, want = append(queries, by(column, value), by("id", hauler)), append(want, "Comet", "Hauler")
		}
		if got := run(t, address, queries); !slices.Equal(got, want) {
			t.Errorf("%v\ngave %q", queries, got)
		}
	}

	data := filepath.Join(t.TempDir(), "data")
	server := start(t, vehiclesModel, "--data", data)
	run(t, server.Address, []statement{
		{insert, []any{comet, "Comet", "red", "sedan", 2021, "Comet", "Aurora"}},
		{insert, []any{hauler, "Hauler", "black", "pickup", 2022, "Hauler", "Cirrus"}},
	})
	expect(server.Address, "red", "green")
	run(t, server.Address, []statement{{"UPDATE vehicles.vehicles SET color = ? WHERE id = ?", []any{"green", comet}}})
	expect(server.Address, "green", "red")

	server.Kill()
	server = start(t, vehiclesModel, "--data", data)
	expect(server.Address, "green", "red")
	check(t, server.Stop())
}

var trial = regexp.MustCompile(`(?s)Try it from another terminal:\n(.*?)\n\n`)

func TestEveryExampleServesTwiceAndItsQueryCanBePasted(t *testing.T) {
	folders, err := filepath.Glob("../../examples/*/rows.cql")
	if len(folders) == 0 {
		t.Fatal("no examples", err)
	}
	for _, rows := range folders {
		name := filepath.Base(filepath.Dir(rows))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, data := filepath.Join(filepath.Dir(rows), name+".cql"), filepath.Join(t.TempDir(), "data")
			for _, script := range []string{rows, ""} {
				server := start(t, model, "--data", data)
				command := trial.FindStringSubmatch(server.Banner)
				if command == nil {
					t.Fatalf("nothing to try in\n%s", server.Banner)
				}
				out := sh(t, command[1])
				if !strings.Contains(out, " row") || strings.Contains(command[1], "INSERT") && strings.Contains(out, "(0 rows)") {
					t.Errorf("%s\ngave\n%s", command[1], out)
				}
				if script != "" {
					sh(t, fmt.Sprintf("'%s' shell %s --connect %s -f %s", program, model, server.Address, script))
				}
				check(t, server.Stop())
			}
		})
	}
}

func sh(t *testing.T, command string) string {
	t.Helper()
	out, err := exec.Command("sh", "-c", command).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}
