package function

import (
	"crypto"
	_ "crypto/md5" // for mask_hash, as are the other digests
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"strings"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

func (l *library) addMasks() {
	constant := func(of func(*types.Type) []byte) func(*instance) (*Function, error) {
		return func(c *instance) (*Function, error) {
			t, err := c.typeOf(0, nil)
			if err != nil {
				return nil, err
			}
			v := of(t)
			return &Function{Params: []*types.Type{t}, Returns: t, Call: func(*Context, [][]byte) ([]byte, error) { return v, nil }}, nil
		}
	}
	l.unary("mask_null", "any", constant(func(*types.Type) []byte { return nil }))
	l.unary("mask_default", "any", constant(blank))
	l.generics["mask_replace"] = generic{[]string{"any", "any"}, 2, maskReplace}
	l.generics["mask_hash"] = generic{[]string{"any", "[text]"}, 1, maskHash}
	partial := []string{"[text|varchar|ascii]", "int", "int", "[text]"}
	l.generics["mask_inner"] = generic{partial, 3, maskPart(true)}
	l.generics["mask_outer"] = generic{partial, 3, maskPart(false)}
}

// blank is the value that mask_default gives a type.
func blank(t *types.Type) []byte {
	switch t.Kind {
	case types.KindText, types.KindASCII:
		return []byte("****")
	case types.KindDate:
		return types.Days(0)
	case types.KindTimeUUID:
		return types.MinTimeUUID(0)
	case types.KindVarint:
		return make([]byte, 1)
	case types.KindDuration:
		return types.Interval{}.Bytes()
	case types.KindInet, types.KindList, types.KindSet, types.KindMap:
		return make([]byte, 4)
	case types.KindDecimal:
		return make([]byte, 5)
	case types.KindTuple, types.KindUser, types.KindVector:
		parts := make([][]byte, max(len(t.Elems), t.Dimension))
		for i := range parts {
			parts[i] = blank(t.Part(i))
		}
		return t.Join(nil, parts)
	}
	return make([]byte, t.Width())
}

func maskReplace(c *instance) (*Function, error) {
	t, err := c.typeOf(0, c.Receiver)
	return &Function{Params: []*types.Type{t, t}, Returns: t, Call: func(_ *Context, args [][]byte) ([]byte, error) { return args[1], nil }}, err
}

var digests = map[string]crypto.Hash{
	"MD5": crypto.MD5, "SHA": crypto.SHA1, "SHA1": crypto.SHA1, "SHA-1": crypto.SHA1,
	"SHA224": crypto.SHA224, "SHA256": crypto.SHA256, "SHA384": crypto.SHA384, "SHA512": crypto.SHA512,
	"SHA-224": crypto.SHA224, "SHA-256": crypto.SHA256, "SHA-384": crypto.SHA384, "SHA-512": crypto.SHA512,
	"SHA-512/224": crypto.SHA512_224, "SHA-512/256": crypto.SHA512_256,
	"SHA3-224": crypto.SHA3_224, "SHA3-256": crypto.SHA3_256, "SHA3-384": crypto.SHA3_384, "SHA3-512": crypto.SHA3_512,
}

func maskHash(c *instance) (*Function, error) {
	t, err := c.typeOf(0, nil)
	if err == nil && len(c.Args) == 2 {
		_, err = c.expect(1, types.Text)
	}
	params := []*types.Type{t, types.Text}[:len(c.Args)]
	return &Function{Params: params, Returns: types.Blob, Call: func(c *Context, args [][]byte) ([]byte, error) {
		digest := crypto.SHA256
		if len(args) == 2 && args[1] != nil {
			if digest = digests[strings.ToUpper(string(args[1]))]; digest == 0 {
				return nil, diag.Invalidf("Hash algorithm not found: %s", args[1])
			}
		}
		if args[0] == nil {
			return nil, nil
		}
		h := digest.New()
		h.Write(args[0])
		return c.keep(h.Sum(c.buf)), nil
	}}, err
}

// maskPart hides the middle of a string, or else its ends.
func maskPart(inner bool) func(*instance) (*Function, error) {
	return func(c *instance) (*Function, error) {
		f := &Function{Params: []*types.Type{types.Text, types.Int, types.Int, types.Text}[:len(c.Args)]}
		for i, want := range f.Params {
			t, err := c.expect(i, want)
			if err != nil {
				return nil, err
			}
			if i == 0 {
				f.Params[0], f.Returns = t, t
			}
		}
		f.Call = func(c *Context, args [][]byte) ([]byte, error) {
			pad, err := padding(f, args)
			if err != nil || args[0] == nil {
				return nil, err
			}
			chars := []rune(string(args[0]))
			begin, end := types.AsInt(args[1]), int64(len(chars))-types.AsInt(args[2])
			for i := range chars {
				if middle := int64(i) >= begin && int64(i) < end; middle == inner {
					chars[i] = pad
				}
			}
			return c.keep(append(c.buf, string(chars)...)), nil
		}
		return f, nil
	}
}

func padding(f *Function, args [][]byte) (rune, error) {
	if len(args) < 4 || args[3] == nil {
		return '*', nil
	}
	pad, _ := utf8.DecodeRune(args[3])
	if n := utf8.RuneCount(args[3]); n != 1 {
		return 0, diag.Invalidf("The padding argument for function %s should be single-character, but '%s' has %d characters.", f.FullName(), args[3], n)
	}
	if f.Returns.Kind == types.KindASCII && pad >= utf8.RuneSelf {
		pad = '?'
	}
	return pad, nil
}
