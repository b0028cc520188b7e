package protocol

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

// A type that has no id in a version of the protocol, as a vector has in none,
// travels as the name of Cassandra's Java class for it.

const classPackage = "org.apache.cassandra.db.marshal."

var compositeClasses = map[types.Kind]string{
	types.KindList: "ListType", types.KindSet: "SetType", types.KindMap: "MapType",
	types.KindTuple: "TupleType", types.KindUser: "UserType", types.KindVector: "VectorType",
}

// className names t's class. It marks nothing as frozen: the bytes are the same
// either way, and gocql cannot read the mark.
func className(t *types.Type) string {
	class, composite := compositeClasses[t.Kind]
	switch {
	case !composite:
		return classPackage + natives[t.Kind].class
	case t.Kind == types.KindVector:
		return fmt.Sprintf("%s%s(%s , %d)", classPackage, class, className(t.Elems[0]), t.Dimension)
	}
	var args []string
	if t.Kind == types.KindUser {
		args = append(args, t.Keyspace, hex.EncodeToString([]byte(t.Name)))
	}
	for i, elem := range t.Elems {
		arg := className(elem)
		if t.Kind == types.KindUser {
			arg = hex.EncodeToString([]byte(t.Fields[i])) + ":" + arg
		}
		args = append(args, arg)
	}
	return classPackage + class + "(" + strings.Join(args, ",") + ")"
}

// parseClass is the reverse of className. A class that it does not know is a
// blob, which is how drivers treat one.
func parseClass(text string) *types.Type {
	if strings.Count(text, "(") > maxTypeDepth {
		return types.Blob
	}
	class, args := splitClass(text)
	t := &types.Type{Frozen: true}
	switch {
	case class == "FrozenType" && len(args) == 1:
		return parseClass(args[0])
	case class == "VectorType" && len(args) == 2:
		t.Dimension, _ = strconv.Atoi(args[1])
		t.Kind, t.Frozen, args = types.KindVector, false, args[:1]
	case class == "ListType" && len(args) == 1:
		t.Kind = types.KindList
	case class == "SetType" && len(args) == 1:
		t.Kind = types.KindSet
	case class == "MapType" && len(args) == 2:
		t.Kind = types.KindMap
	case class == "TupleType":
		t.Kind, t.Frozen = types.KindTuple, false
	case class == "UserType" && len(args) >= 2:
		t.Kind, t.Keyspace, t.Name, args = types.KindUser, args[0], unhex(args[1]), args[2:]
	default:
		return nativeOfClass(class)
	}
	for _, arg := range args {
		if t.Kind == types.KindUser {
			var field string
			field, arg, _ = strings.Cut(arg, ":")
			t.Fields = append(t.Fields, unhex(field))
		}
		t.Elems = append(t.Elems, parseClass(arg))
	}
	return t
}

func nativeOfClass(class string) *types.Type {
	for _, n := range natives {
		if n.class == class && n.typ != nil {
			return n.typ
		}
	}
	return types.Blob
}

// splitClass takes "package.Class(a, b(c, d))" apart at its outermost commas.
func splitClass(text string) (class string, args []string) {
	class, rest, _ := strings.Cut(text, "(")
	depth, start := 0, 0
	for i, c := range []byte(rest) {
		if depth == 0 && (c == ',' || c == ')') {
			args = append(args, strings.TrimSpace(rest[start:i]))
			start = i + 1
		}
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return strings.TrimPrefix(class, classPackage), args
}

func unhex(text string) string {
	b, _ := hex.DecodeString(text)
	return string(b)
}
