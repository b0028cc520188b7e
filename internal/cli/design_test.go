package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const membersModel = `CREATE ENTITY members (id int PRIMARY KEY, club text, joined date) WITH rows = 500000;
CREATE QUERY of_club AS SELECT * FROM members WHERE club = ?;`

func TestDesign(t *testing.T) {
	model := scratchFile(t, "clubs.cql", membersModel)
	rows := scratchFile(t, "a=b.csv", "ID;Club;Joined;Shoe\n1;chess;01/02/2024;9\n")
	for _, i := range []invocation{
		{args: words("design", model), stdout: "Q1 of_club, "},
		{args: words("design --format cql", model), stdout: "CREATE TABLE clubs.members_by_club ("},
		{args: words("design --format html", model), stdout: "<h2>Chebotko diagram</h2>"},
		{args: words("design", scratchFile(t, "m.cql", membersModel+"\nCREATE QUERY q AS SELECT clib FROM members;")), code: 1, stderr: "m.cql:3:26: error:"},
		{args: words("design", scratchFile(t, "empty.cql", "")), stdout: "no entities"},
		{args: words("design --sample members", model), code: 2, stderr: "ENTITY=FILE"},
		{args: words("design --sample users=u.csv", model), code: 2, stderr: "entities are: members"},
		{args: words("design --sample members=absent.csv", model), code: 1, stderr: "absent.csv"},
		{args: words("design", model, "--sample", "members="+rows), code: 1, stderr: `a=b.csv:2: column joined: "01/02/2024" is ambiguous`},
		{args: words("design --dates dmy", model, "--sample", "members="+rows), stdout: "Figures from samples", stderr: `Column "Shoe" is ignored`},
	} {
		i.verify(t)
	}
}

func TestASkewedSampleAddsBuckets(t *testing.T) {
	model := scratchFile(t, "clubs.cql", membersModel)
	var rows strings.Builder
	for id := range 1000 {
		fmt.Fprintf(&rows, "{\"id\": %d, \"club\": \"c%d\"}\n", id, id%2*(id%100))
	}
	// Half of the sample is in one club, which so has 250,000 members.
	for sample, want := range map[string]int{"--format=json": 1, "--sample=members=" + scratchFile(t, "m.jsonl", rows.String()): 2} {
		var stdout, stderr strings.Builder
		Run(t.Context(), words("design --format json", model, sample), nil, &stdout, &stderr)
		var design struct {
			Tables []struct {
				Name         string
				PartitionKey []struct{ Name string } `json:"partition_key"`
			}
			Queries []struct{ Tables []string }
		}
		if err := json.Unmarshal([]byte(stdout.String()), &design); err != nil {
			t.Fatal(err, &stderr)
		}
		got := 0
		for _, table := range design.Tables {
			if table.Name == design.Queries[0].Tables[0] {
				got = len(table.PartitionKey)
			}
		}
		if got != want {
			t.Errorf("with %s, the partition key has %d columns, want %d", sample, got, want)
		}
	}
}
