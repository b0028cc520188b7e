package types_test

import (
	"bytes"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/cql/types"
)

// The transcripts check spellings and orders against Cassandra. These are the
// properties that no statement shows.

func TestString(t *testing.T) {
	for want, typ := range map[string]*types.Type{
		"map<text, frozen<list<int>>>":          types.MapOf(types.Native("varchar"), types.ListOf(types.Int)),
		"frozen<set<frozen<u>>>":                types.SetOf(user(types.Int)).Freeze(),
		"frozen<tuple<int, frozen<set<date>>>>": types.TupleOf(types.Int, types.SetOf(types.Date)),
		"vector<float, 3>":                      types.VectorOf(types.Float, 3),
	} {
		if got := typ.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestKeySurvivesNewField(t *testing.T) {
	before, after := user(types.Int), user(types.Int, types.Text)
	short, padded := before.Join(nil, [][]byte{types.Int32(1)}), after.Join(nil, [][]byte{types.Int32(1), nil})
	if a, b := before.AppendKey(nil, short), after.AppendKey(nil, padded); !bytes.Equal(a, b) {
		t.Errorf("the key %x became %x", a, b)
	}
}

func TestHugeExponentsHaveShortKeys(t *testing.T) {
	var previous []byte
	for _, text := range []string{"-1e2147483647", "-1e-2147483647", "0e99", "1e-2147483647", "9e2147483646", "1e2147483647"} {
		v, err := types.Decimal.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		key := types.Decimal.AppendKey(nil, v)
		if len(key) > 10 || bytes.Compare(previous, key) >= 0 {
			t.Errorf("%s has the key %x, after %x", text, key, previous)
		}
		previous = key
	}
}

func TestLongVarint(t *testing.T) {
	text := "-" + strings.Repeat("1000000007", 900)
	want, _ := new(big.Int).SetString(text, 10)
	if v, err := types.Varint.Parse(text); err != nil || types.AsBigInt(v).Cmp(want) != 0 {
		t.Errorf("read wrongly: %v", err)
	}
}

func TestNewTimeUUIDsRiseAndKeepTheirOwnClock(t *testing.T) {
	for _, offset := range []time.Duration{0, 9000 * time.Hour, 0, -9000 * time.Hour} {
		now := time.Now().Add(offset)
		previous := types.MinTimeUUID(now.UnixMilli())
		for range 600 {
			v := types.NewTimeUUID(now)
			if err := types.TimeUUID.Validate(v); err != nil || types.TimeUUID.Compare(previous, v) >= 0 {
				t.Fatalf("%x after %x: %v", v, previous, err)
			}
			previous = v
		}
		if late := types.TimeUUIDMillis(previous) - now.UnixMilli(); late < 0 || late > 1 {
			t.Errorf("with a clock %v ahead, the time is %d ms late", offset, late)
		}
	}
}
