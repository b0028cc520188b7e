package prose

import (
	"strings"
	"testing"
)

func TestSpelling(t *testing.T) {
	for _, c := range [][2]string{
		{Number(0.012345), "0.0123"}, {Number(99.96), "100"}, {Number(1234567.5), "1,234,568"},
		{Count(1.0001, "row"), "1 row"}, {Count(0, "row"), "0 rows"},
		{Bytes(999), "999 B"}, {Bytes(999_600), "1 MB"}, {Bytes(1_095_005), "1.1 MB"},
		{Singular("home_addresses"), "home_address"}, {Singular("status"), "status"}, {Singular("cities"), "city"},
		{List([]string{"a"}), "a"}, {List([]string{"a", "b", "c"}), "a, b and c"},
		{strings.Join(Wrap("ab 顧客 c\nunbreakable \x1b", 6), "|"), "ab|顧客 c|unbreakable|\uFFFD"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
