//go:build external

package syntax_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/server/client"
)

var (
	mutations = flag.Int("mutations", 5000, "how many mutated statements to send to Cassandra")
	seed      = flag.Uint64("seed", 1, "the seed of the mutations")
)

// tokenPattern cuts valid.cql into tokens without the lexer's help.
var tokenPattern = regexp.MustCompile(`'(?:[^']|'')*'|"[^"]*"|\$\$.*?\$\$|-?P?\d(?:[\w:-]*\w)?(?:\.\d+)?|-?\w+|[<>!+-]=|\.\.|\S`)

// TestMutationsAgainstCassandra damages valid statements, and checks that we and
// Cassandra call the same ones Syntax errors. They are only prepared, never run.
func TestMutationsAgainstCassandra(t *testing.T) {
	address := os.Getenv("PARTITA_CASSANDRA")
	if address == "" {
		t.Skip("PARTITA_CASSANDRA is not set")
	}
	conn, err := client.Dial(t.Context(), address, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	var corpus [][]string
	for _, text := range validStatements(t) {
		corpus = append(corpus, tokenPattern.FindAllString(text, -1))
		if _, err := conn.Prepare(text); err != nil && diag.From(err).Code == diag.Syntax {
			t.Errorf("Cassandra refuses %s: %v", text, err)
		}
	}
	vocabulary := slices.Compact(slices.Sorted(slices.Values(slices.Concat(corpus...))))
	random := rand.New(rand.NewPCG(*seed, 0))
	counts := map[bool]int{}
	for range *mutations {
		text := mutate(random, corpus[random.IntN(len(corpus))], vocabulary)
		_, theirs := conn.Prepare(text)
		parsed, ours := syntax.Parse(text)
		if ours == nil {
			if _, skimmed := parsed.Statement.(*syntax.Unsupported); skimmed {
				continue
			}
			if parsed.NotCQL != nil {
				ours = parsed.NotCQL
			}
		}
		if theirs != nil && decidedElsewhere.MatchString(theirs.Error()) {
			continue
		}
		refused := theirs != nil && diag.From(theirs).Code == diag.Syntax
		if counts[refused]++; refused != (ours != nil) {
			t.Errorf("%s\n  Cassandra: %.150v\n  Partita:   %v", text, theirs, ours)
		}
	}
	t.Logf("compared %d statements that Cassandra parses and %d that it refuses", counts[false], counts[true])
	if counts[false] < *mutations/20 || counts[true] < *mutations/20 {
		t.Error("too few statements of one kind were compared")
	}
}

// decidedElsewhere matches errors that Cassandra raises while it parses, and we
// raise in the schema package.
var decidedElsewhere = regexp.MustCompile(
	`Error setting type|Cannot parse type|Duplicate column|Multiple PRIMARY KEY|Unknown property`)

// mutate makes one or two random edits to a statement's tokens.
func mutate(random *rand.Rand, tokens, vocabulary []string) string {
	tokens = slices.Clone(tokens)
	for range 1 + random.IntN(4)/3 {
		i, j, word := random.IntN(len(tokens)), random.IntN(len(tokens)), vocabulary[random.IntN(len(vocabulary))]
		switch edit := random.IntN(8); {
		case edit == 0 && len(tokens) > 1:
			tokens = slices.Delete(tokens, i, i+1)
		case edit == 1:
			tokens = slices.Insert(tokens, i, word)
		case edit == 2:
			tokens[i], tokens[j] = tokens[j], tokens[i]
		case edit == 3 && i > 0:
			tokens = slices.Replace(tokens, i-1, i+1, tokens[i-1]+tokens[i])
		case edit == 4 && i < j:
			tokens = slices.Delete(tokens, i, j)
		case edit == 5:
			const characters = "019aefxdmsnPTY.-_$'\" "
			at := random.IntN(len(tokens[i]))
			tokens[i] = tokens[i][:at] + string(characters[random.IntN(len(characters))]) + tokens[i][at+random.IntN(2):]
		default:
			tokens[i] = word
		}
	}
	return strings.Join(tokens, " ")
}
