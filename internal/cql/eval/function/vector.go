package function

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

func (l *library) addSimilarities() {
	for _, measure := range []string{"cosine", "euclidean", "dot_product"} {
		l.generics["similarity_"+measure] = generic{[]string{"vector<float, n>", "vector<float, n>"}, 2, func(c *instance) (*Function, error) {
			t, err := c.commonVectorType()
			return strict("", types.Float, func(c *Context, args [][]byte) ([]byte, error) {
				score, err := Similarity(measure, args[0], args[1])
				return c.float(types.Float, float64(score)), err
			}, t, t), err
		}}
	}
}

// commonVectorType returns the one vector type of both arguments, either of
// which may take it from the other.
func (c *instance) commonVectorType() (*types.Type, error) {
	var own [2]*types.Type
	for i, arg := range c.Args {
		if n := arg.Dimension(); n > 0 {
			own[i] = types.VectorOf(types.Float, n)
		} else {
			own[i] = cmp.Or(arg.LikelyType(), c.Receiver)
		}
	}
	for i := range own {
		if own[i] == nil {
			var err error
			if own[i], err = c.typeOf(i, own[1-i]); err != nil {
				return nil, err
			}
		}
		if own[i].Kind != types.KindVector || own[i].Elems[0].Kind != types.KindFloat {
			return nil, c.wrongType(i, own[i], "a float vector argument")
		}
	}
	if own[0].Dimension != own[1].Dimension {
		return nil, diag.Invalidf("All arguments must have the same vector dimensions")
	}
	return own[0], nil
}

// Similarity scores two float vectors of one dimension by the named measure.
// It adds in the order that Cassandra does, so that the last bit agrees.
func Similarity(measure string, a, b []byte) (float32, error) {
	if len(a) != len(b) {
		return 0, diag.Invalidf("All arguments must have the same vector dimensions")
	}
	switch measure {
	case "cosine":
		return cosine(a, b)
	case "euclidean":
		whole := len(a) &^ (blockBytes - 1)
		return 1 / (1 + squareDistance(squareDistance(0, a[:whole], b[:whole], blockBytes), a[whole:], b[whole:], 4)), nil
	case "dot_product":
		odd := len(a) % blockBytes
		return (1 + dotProduct(dotProduct(0, a[:odd], b[:odd], 4), a[odd:], b[odd:], blockBytes)) / 2, nil
	}
	return 0, diag.Invalidf("Unknown similarity function %s", measure)
}

// blockBytes holds the eight elements that are summed before they join a total.
const blockBytes = 8 * 4

func element(v []byte, offset int) float32 {
	return math.Float32frombits(binary.BigEndian.Uint32(v[offset:]))
}

// The conversions below keep products from being fused with their sums.

func dotProduct(total float32, a, b []byte, block int) float32 {
	for start := 0; start < len(a); start += block {
		var sum float32
		for i := start; i < start+block; i += 4 {
			sum += float32(element(a, i) * element(b, i))
		}
		total += sum
	}
	return total
}

func squareDistance(total float32, a, b []byte, block int) float32 {
	for start := 0; start < len(a); start += block {
		var sum float32
		for i := start; i < start+block; i += 4 {
			gap := element(a, i) - element(b, i)
			sum += float32(gap * gap)
		}
		total += sum
	}
	return total
}

func cosine(a, b []byte) (float32, error) {
	var dot, normA, normB float32
	zeroA, zeroB := true, true
	for i := 0; i < len(a); i += 4 {
		x, y := element(a, i), element(b, i)
		dot, normA, normB = dot+float32(x*y), normA+float32(x*x), normB+float32(y*y)
		zeroA, zeroB = zeroA && x == 0, zeroB && y == 0
	}
	if zeroA || zeroB {
		return 0, diag.Invalidf("Function %s.similarity_cosine doesn't support all-zero vectors.", Keyspace)
	}
	return (1 + float32(float64(dot)/math.Sqrt(float64(normA)*float64(normB)))) / 2, nil
}
