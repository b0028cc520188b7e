package types

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Cassandra also knows each type by the name of the Java class that implements
// it. A schema may declare a column so, and the protocol sends a type so when it
// has no id for it.

const (
	classPackage = "org.apache.cassandra.db.marshal."
	lexicalClass = "LexicalUUID"
	// maxClasses bounds the nesting of a name that is parsed.
	maxClasses = 256
)

// classes holds each kind's class, without the "Type" that ends them all.
var classes = [...]string{
	KindASCII: "Ascii", KindBigint: "Long", KindBlob: "Bytes", KindBoolean: "Boolean",
	KindCounter: "CounterColumn", KindDate: "SimpleDate", KindDecimal: "Decimal", KindDouble: "Double",
	KindDuration: "Duration", KindFloat: "Float", KindInet: "InetAddress", KindInt: "Int32",
	KindSmallint: "Short", KindText: "UTF8", KindTime: "Time", KindTimestamp: "Timestamp",
	KindTimeUUID: "TimeUUID", KindTinyint: "Byte", KindUUID: "UUID", KindVarint: "Integer",
	KindList: "List", KindSet: "Set", KindMap: "Map", KindTuple: "Tuple", KindUser: "User",
	KindVector: "Vector",
}

// Class names t's class. It marks nothing as frozen: the bytes are the same
// either way, and gocql cannot read the mark.
func (t *Type) Class() string {
	class := classPackage + classes[t.Kind] + "Type"
	switch {
	case t.Lexical:
		return classPackage + lexicalClass + "Type"
	case t.IsNative():
		return class
	case t.Kind == KindVector:
		return fmt.Sprintf("%s(%s , %d)", class, t.Elems[0].Class(), t.Dimension)
	}
	var args []string
	if t.Kind == KindUser {
		args = append(args, t.Keyspace, hex.EncodeToString([]byte(t.Name)))
	}
	for i, elem := range t.Elems {
		arg := elem.Class()
		if t.Kind == KindUser {
			arg = hex.EncodeToString([]byte(t.Fields[i])) + ":" + arg
		}
		args = append(args, arg)
	}
	return class + "(" + strings.Join(args, ",") + ")"
}

// ParseClass is the reverse of Class. A class that it does not know is a blob,
// which is how drivers treat one, and known is then false.
func ParseClass(text string) (t *Type, known bool) {
	if strings.Count(text, "(") > maxClasses {
		return Blob, false
	}
	class, args := splitClass(text)
	switch {
	case class == "": // Cassandra's default type
		return Blob, true
	case class == "FrozenType" && len(args) == 1:
		t, known = ParseClass(args[0])
		return t.Freeze(), known
	case class == "VectorType" && len(args) == 2:
		t = &Type{Kind: KindVector}
		t.Dimension, _ = strconv.Atoi(args[1])
		args = args[:1]
	case class == "ListType" && len(args) == 1:
		t = &Type{Kind: KindList}
	case class == "SetType" && len(args) == 1:
		t = &Type{Kind: KindSet}
	case class == "MapType" && len(args) == 2:
		t = &Type{Kind: KindMap}
	case class == "TupleType" && len(args) > 0:
		t = &Type{Kind: KindTuple}
	case class == "UserType" && len(args) > 2:
		t, args = &Type{Kind: KindUser, Keyspace: args[0], Name: unhex(args[1])}, args[2:]
	default:
		return nativeOfClass(class, args)
	}
	known = true
	for _, arg := range args {
		if t.Kind == KindUser {
			var field string
			field, arg, _ = strings.Cut(arg, ":")
			t.Fields = append(t.Fields, unhex(field))
		}
		elem, elemKnown := ParseClass(arg)
		t.Elems, known = append(t.Elems, elem.Freeze()), known && elemKnown
	}
	return t, known
}

func nativeOfClass(class string, args []string) (t *Type, known bool) {
	switch {
	case len(args) > 0:
		return Blob, false
	case class == "DateType": // an old name
		return Timestamp, true
	case class == lexicalClass+"Type":
		return LexicalUUID, true
	}
	for _, t := range Natives {
		if classes[t.Kind]+"Type" == class {
			return t, true
		}
	}
	return Blob, false
}

var classStart = regexp.MustCompile(`^[ \t\n]*([\w.+&-]*)[ \t\n]*`)

// splitClass takes "package.Class(a, b(c, d))" apart at its outermost commas.
// Like Cassandra, it ignores anything but arguments after the name.
func splitClass(text string) (class string, args []string) {
	start := classStart.FindStringSubmatch(text)
	class = strings.TrimPrefix(start[1], classPackage)
	rest, hasArgs := strings.CutPrefix(text[len(start[0]):], "(")
	if !hasArgs {
		return class, nil
	}
	depth, from := 0, 0
	for i, c := range []byte(rest) {
		if depth == 0 && (c == ',' || c == ')') {
			args = append(args, strings.TrimSpace(rest[from:i]))
			from = i + 1
		}
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return class, args
}

func unhex(text string) string {
	b, _ := hex.DecodeString(text)
	return string(b)
}
