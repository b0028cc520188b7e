//go:build external

package drivers

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	bulkRows = flag.Int("rows", 2000, "how many rows TestEveryTypeMovesToCassandra moves")
	copyRows = flag.Int("copy-rows", 200, "how many rows TestAgainstCqlshCopy moves")
)

const zooModel = `
CREATE TYPE place (street text, zip int);
CREATE TABLE zoo (id bigint PRIMARY KEY, a ascii, b blob, yes boolean, day date, price decimal, d double, f float, ip inet,
    i int, small smallint, note text, clock time, at timestamp, tid timeuuid, tiny tinyint, u uuid, big varint,
    l list<int>, s set<text>, m map<text, int>, pair tuple<int, text>, home frozen<place>, v vector<float, 2>%s);`

// zooFile writes rows of every type. Plain ones hold only what cqlsh's COPY can
// carry: no duration, no empty text, and few digits.
func zooFile(t *testing.T, rows int, plain bool) string {
	notes := []string{"plain", `"say ""hi"", twice"`, " padded ", "é車", "", `'=1+1`, `C:\new`, `""`, "\"two\nlines\""}
	header := `"id",a,b,yes,day,price,d,f,ip,i,small,note,clock,at,tid,tiny,u,big,l,s,m,pair,home,v`
	if plain {
		notes = notes[:5]
	} else {
		header += ",span"
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "zoo.csv"))
	check(t, err)
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, header)
	for i := range rows {
		at := time.UnixMilli(1e12 + int64(i)*777_777).UTC()
		fmt.Fprintf(out, `%d,a%[1]d,0x%08[1]x,%t,%s,%[1]d.50,%[4]d.25,%[4]d.5,10.0.0.%[5]d,-%[1]d,%[4]d,%[6]s,%s,%s,`+
			`%08[1]x-0000-1000-8000-000000000000,%[5]d,%08[1]x-0000-4000-8000-000000000000,1%020[1]d,`+
			`"[%[1]d, 2]","{'a', 'b%[1]d'}",{'k': %[1]d},"(%[1]d, 'x')","{street: 'it''s', zip: %[1]d}","[%[5]d.5, 2.0]"`,
			i, i%2 == 0, at.Format(time.DateOnly), i%999, i%100, notes[i%len(notes)], at.Format("15:04:05.000"), at.Format("2006-01-02T15:04:05.000Z"))
		if !plain {
			fmt.Fprintf(out, ",%dh1ns", i)
		}
		fmt.Fprintln(out)
	}
	check(t, out.Flush())
	check(t, file.Close())
	return file.Name()
}

// step runs a command, logs what it took, and returns its CPU time with that of its children.
func step(t *testing.T, label, name string, args ...string) time.Duration {
	t.Helper()
	cmd, started := exec.CommandContext(t.Context(), name, args...), time.Now()
	cmd.Env, cmd.Dir = append(os.Environ(), "HOME="+t.TempDir(), "PYTHONUTF8=1"), t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", label, err, out)
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	t.Logf("%-24s %6.1f s, %6.2f CPU s, peak %d MB", label, time.Since(started).Seconds(), cpu.Seconds(),
		cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss*1024/1e6)
	return cpu
}

// expectSame compares two dumps, which are in the order of tokens on any target.
func expectSame(t *testing.T, a, b string, rows int) {
	t.Helper()
	open := func(name string) *bufio.Reader {
		file, err := os.Open(name)
		check(t, err)
		t.Cleanup(func() { file.Close() })
		return bufio.NewReader(file)
	}
	first, second := open(a), open(b)
	for lines := 0; ; lines++ {
		want, err := first.ReadString('\n')
		if got, _ := second.ReadString('\n'); got != want {
			t.Fatalf("line %d was\n%sand became\n%s", lines+1, want, got)
		}
		if err != nil && lines <= rows {
			t.Fatalf("the dumps have only %d lines: %v", lines, err)
		} else if err != nil {
			return
		}
	}
}

func TestEveryTypeMovesToCassandra(t *testing.T) {
	address, keyspace := borrowKeyspace(t)
	model, dir := scratch(t, keyspace+".cql", fmt.Sprintf(zooModel, ", span duration")), t.TempDir()
	data, cluster := "--data="+filepath.Join(dir, "data"), "--cluster="+address
	first, second := filepath.Join(dir, "first.csv"), filepath.Join(dir, "second.csv")
	step(t, "load, embedded", program, "load", data, model, "--into=zoo", zooFile(t, *bulkRows, false))
	step(t, "dump, embedded", program, "dump", data, "--from=zoo", "--out", first)
	step(t, "load, Cassandra", program, "load", cluster, model, "--into=zoo", first)
	step(t, "dump, Cassandra", program, "dump", cluster, model, "--from=zoo", "--out", second)
	expectSame(t, first, second, *bulkRows)
}

func TestAgainstCqlshCopy(t *testing.T) {
	address, keyspace := borrowKeyspace(t)
	host, port := split(address)
	model, dir := scratch(t, keyspace+".cql", fmt.Sprintf(zooModel, "")), t.TempDir()
	cluster, table := "--cluster="+address, keyspace+".zoo"
	ours, theirs, again := filepath.Join(dir, "ours.csv"), filepath.Join(dir, "theirs.csv"), filepath.Join(dir, "again.csv")
	copyCommand := func(label, direction string) time.Duration {
		return step(t, label, installed(t, "python/bin/cqlsh"), host, port, "--connect-timeout=60", "--request-timeout=60",
			"-e", fmt.Sprintf("COPY %s %s '%s' WITH NUMPROCESSES = 1", table, direction, theirs))
	}
	partita(t, "load", cluster, model, "--into=zoo", zooFile(t, *copyRows, true))
	dump := step(t, "partita dump", program, "dump", cluster, model, "--from=zoo", "--out", ours)
	copyTo := copyCommand("cqlsh COPY TO", "TO")

	partita(t, "shell", cluster, model, "-e", "TRUNCATE zoo")
	load := step(t, "partita load", program, "load", cluster, model, "--into=zoo", theirs)
	partita(t, "dump", cluster, model, "--from=zoo", "--out", again)
	expectSame(t, ours, again, *copyRows)

	partita(t, "shell", cluster, model, "-e", "TRUNCATE zoo")
	copyFrom := copyCommand("cqlsh COPY FROM", "FROM")
	if n := strings.Count(partita(t, "dump", cluster, model, "--from=zoo", "--columns=id"), "\n") - 1; n != *copyRows {
		t.Errorf("cqlsh loaded %d rows", n)
	}
	t.Logf("rows per client CPU second, against cqlsh: load %.1fx, dump %.1fx", copyFrom.Seconds()/load.Seconds(), copyTo.Seconds()/dump.Seconds())
}
