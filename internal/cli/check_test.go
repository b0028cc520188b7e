package cli

import "testing"

func TestCheck(t *testing.T) {
	schema := scratchFile(t, "schema.cql", "CREATE TABLE t (p int PRIMARY KEY, v int);")
	for _, i := range []invocation{
		{args: words("check", schema), stdout: "No faults found."},
		{args: words("check", schema, scratchFile(t, "q.cql", "SELECT * FROM t")), stdout: "0 errors, 1 warning."},
		{args: words("check", schema, scratchFile(t, "q.cql", "SELECT * FROM t WHERE v = 1")), code: 1, stdout: "q.cql:1:23: error:"},
		{args: words("check absent.cql"), code: 1, stderr: "absent.cql"},
		{args: words("check"), code: 2, stderr: "--help"},
	} {
		i.verify(t)
	}
}
