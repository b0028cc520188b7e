package types

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// AppendJSON appends a valid value as Cassandra's to_json writes it.
func (t *Type) AppendJSON(dst, v []byte) []byte {
	switch {
	case v == nil:
		return append(dst, "null"...)
	case len(v) == 0 && t.IsNative() && t.Kind != KindBlob:
		return append(dst, `""`...)
	}
	switch t.Kind {
	case KindText, KindASCII:
		return AppendJSONString(dst, v)
	case KindBlob, KindUUID, KindTimeUUID, KindInet, KindDate, KindTime:
		return append(t.AppendText(append(dst, '"'), v), '"')
	case KindTimestamp:
		return append(appendTimestamp(append(dst, '"'), v, ' '), '"')
	case KindDuration:
		return append(appendDuration(append(dst, '"'), AsInterval(v)), '"')
	case KindFloat, KindDouble:
		if f := AsFloat(v); math.IsNaN(f) || math.IsInf(f, 0) {
			return append(dst, "null"...)
		}
	case KindList, KindSet, KindTuple, KindVector:
		return t.appendParts(dst, v, "[]", (*Type).appendJSONPart)
	case KindMap, KindUser:
		return t.appendParts(dst, v, "{}", (*Type).appendJSONPart)
	}
	return t.AppendText(dst, v)
}

func (t *Type) appendJSONPart(dst []byte, i int, part []byte) []byte {
	if t.Kind == KindUser {
		dst = append(AppendJSONName(dst, t.Fields[i]), ": "...)
	}
	start := len(dst)
	dst = t.Part(i).AppendJSON(dst, part)
	if t.Kind == KindMap && i%2 == 0 && dst[start] != '"' { // a key must be a string
		end := len(dst)
		dst = AppendJSONString(dst, dst[start:end])
		return append(dst[:start], dst[end:]...)
	}
	return dst
}

// AppendJSONString appends text as a JSON string, escaping what Cassandra does
// and no more.
func AppendJSONString(dst, text []byte) []byte {
	const special, escapes = "\"\\\b\t\n\f\r", `"\btnfr`
	dst = append(dst, '"')
	for _, b := range text {
		if b >= ' ' && b != '"' && b != '\\' {
			dst = append(dst, b)
		} else if i := strings.IndexByte(special, b); i >= 0 {
			dst = append(dst, '\\', escapes[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, b)
		}
	}
	return append(dst, '"')
}

// AppendJSONName appends the key that stands for a column or field. A name
// with capitals gets quotes of its own, inside JSON's.
func AppendJSONName(dst []byte, name string) []byte {
	if name != strings.ToLower(name) {
		name = `"` + name + `"`
	}
	return AppendJSONString(dst, []byte(name))
}

// JSONName returns the column or field that a key stands for.
func JSONName(key string) string {
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		return key[1 : len(key)-1]
	}
	return strings.ToLower(key)
}

// ParseJSON reads a value as Cassandra's from_json does. Like it, it ignores
// whatever follows the first JSON value.
func (t *Type) ParseJSON(text []byte) ([]byte, error) {
	value, err := firstJSON(text)
	if err != nil {
		return nil, diag.Invalidf("Could not decode JSON string '%s': %v", brief(string(text)), err)
	}
	return t.fromJSON(value)
}

func firstJSON(text []byte) (value json.RawMessage, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	rest := text[decoder.InputOffset():]
	if !bytes.ContainsAny(value[:1], `"[{`) && len(rest) > 0 && rest[0] > ' ' {
		return nil, fmt.Errorf("unexpected character %q after %s", rest[0], value)
	}
	return value, nil
}

// fromJSON takes one well-formed value, with no space around it.
func (t *Type) fromJSON(value json.RawMessage) ([]byte, error) {
	switch first := value[0]; {
	case len(value) > maxNumberDigits && t.isUnbounded():
		return nil, t.errTooLong()
	case first == 'n':
		return nil, nil
	case first == '"':
		var text string
		if err := json.Unmarshal(value, &text); err != nil {
			return nil, err
		}
		return t.fromJSONString(text)
	case first == '[' && !t.IsNative() && t.Kind != KindMap && t.Kind != KindUser:
		return t.fromJSONArray(value)
	case first == '{' && (t.Kind == KindMap || t.Kind == KindUser):
		return t.fromJSONObject(value)
	case (first == 't' || first == 'f') && t.Kind == KindBoolean:
		return Bool(first == 't'), nil
	case first == '-' || isDigit(first):
		return t.fromJSONNumber(string(value))
	}
	return nil, t.wrongJSON(string(value))
}

var expectedJSON = map[Kind]string{
	KindASCII: "an ascii string", KindText: "a UTF-8 string", KindBoolean: "a boolean value",
	KindTinyint: "a byte value", KindSmallint: "a short value", KindInt: "an int value",
	KindBigint: "a bigint value", KindCounter: "a bigint value",
	KindFloat: "a float value", KindDouble: "a double value",
	KindUUID: "a string representation of a uuid", KindTimeUUID: "a string representation of a timeuuid",
	KindInet: "a string representation of an inet value", KindDate: "a string representation of a date value",
	KindTime: "a string representation of a time value", KindDuration: "a string representation of a duration",
	KindTimestamp: "a long or a datestring representation of a timestamp value",
	KindList:      "a list", KindVector: "a list", KindSet: "a list (representing a set)",
	KindTuple: "a list representation of a tuple", KindMap: "a map", KindUser: "a map",
}

func (t *Type) wrongJSON(value string) error {
	switch t.Kind {
	case KindBlob:
		return diag.Invalidf("Value '%s' is not a valid blob representation", brief(value))
	case KindVarint, KindDecimal:
		return diag.Invalidf("Value '%s' is not a valid representation of a %s value", brief(value), t)
	}
	return diag.Invalidf("Expected %s, but got a %s: %s", expectedJSON[t.Kind], javaClass(value), brief(value))
}

// javaClass names a JSON value's kind as Cassandra's messages do.
func javaClass(value string) string {
	switch value[0] {
	case '"':
		return "String"
	case '[':
		return "ArrayList"
	case '{':
		return "LinkedHashMap"
	case 't', 'f':
		return "Boolean"
	case 'n':
		return "null"
	}
	switch i, err := strconv.ParseInt(value, 10, 64); {
	case strings.ContainsAny(value, ".eE"):
		return "Double"
	case err != nil:
		return "BigInteger"
	case i != int64(int32(i)):
		return "Long"
	}
	return "Integer"
}

func (t *Type) fromJSONString(text string) ([]byte, error) {
	if !t.IsNative() { // JSON within a string, as a map's keys must be
		value, err := firstJSON([]byte(text))
		switch {
		case err != nil:
			return nil, diag.Invalidf("Error decoding JSON string: %v", err)
		case value[0] == 'n' || value[0] == '"':
			return nil, t.wrongJSON(string(value))
		}
		return t.fromJSON(value)
	}
	v, err := t.Parse(text)
	switch {
	case t.Kind == KindBlob && !strings.HasPrefix(text, "0x"):
		return nil, diag.Invalidf("%v: String representation of blob is missing 0x prefix", t.wrongJSON(text))
	case t.Kind == KindBlob && err != nil:
		return nil, diag.Invalidf("%v: %v", t.wrongJSON(text), err)
	case t.Kind == KindVarint && (err != nil || text == ""), t.Kind == KindDecimal && err != nil:
		return nil, t.wrongJSON(text)
	}
	return v, err
}

// fromJSONNumber, like Cassandra, reads a number with a fraction or exponent
// as a double first, whatever the type.
func (t *Type) fromJSONNumber(text string) ([]byte, error) {
	whole := !strings.ContainsAny(text, ".eE")
	if text == "-0" {
		text = "0"
	}
	switch t.Kind {
	case KindFloat, KindDouble, KindDecimal:
		if !whole {
			f, _ := parseFloat(text, 64)
			if t.Kind == KindFloat {
				return Float32(float32(f)), nil
			}
			text = string(appendFloat(nil, f, 64))
		}
	case KindTinyint, KindSmallint:
		return t.Parse(text)
	case KindInt, KindBigint, KindCounter, KindVarint:
	case KindTimestamp:
		// Cassandra takes only a number that does not fit in an int.
		if javaClass(text) != "Long" {
			return nil, t.wrongJSON(text)
		}
	default:
		return nil, t.wrongJSON(text)
	}
	v, ok := t.parse(text)
	if !ok {
		return nil, t.wrongJSON(text)
	}
	return v, nil
}

func (t *Type) fromJSONArray(value json.RawMessage) ([]byte, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(value, &items); err != nil {
		return nil, err
	}
	switch {
	case t.Kind == KindTuple && len(items) > len(t.Elems):
		return nil, diag.Invalidf("Tuple contains extra items (expected %d): %s", len(t.Elems), brief(string(value)))
	case t.Kind == KindTuple && len(items) < len(t.Elems):
		return nil, diag.Invalidf("Tuple is missing items (expected %d): %s", len(t.Elems), brief(string(value)))
	case t.Kind == KindVector && len(items) != t.Dimension:
		return nil, diag.Invalidf("List had incorrect size: expected %d but given %d", t.Dimension, len(items))
	}
	parts := make([][]byte, len(items))
	for i, item := range items {
		var err error
		if parts[i], err = t.Part(i).fromJSON(item); err != nil {
			return nil, err
		}
		switch {
		case parts[i] == nil && t.Kind != KindTuple:
			return nil, diag.Invalidf("Invalid null element in %s", t.Kind)
		case len(parts[i]) == 0 && t.Kind == KindVector && t.Elems[0].Width() > 0:
			return nil, diag.Invalidf("Element at index %d is null (expected type %s)", i, t.Elems[0])
		}
	}
	return t.Join(nil, t.Sort(parts)), nil
}

func (t *Type) fromJSONObject(value json.RawMessage) ([]byte, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(value, &members); err != nil {
		return nil, err
	}
	parts := make([][]byte, len(t.Fields))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		var err error
		if t.Kind == KindMap {
			parts, err = t.appendJSONEntry(parts, name, members[name])
		} else if i := t.FieldIndex(JSONName(name)); i >= 0 {
			parts[i], err = t.Elems[i].fromJSON(members[name])
		} else {
			err = diag.Invalidf("Unknown field '%s' in value of user defined type %s", brief(JSONName(name)), t.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return t.Join(nil, t.Sort(parts)), nil
}

func (t *Type) appendJSONEntry(parts [][]byte, name string, member json.RawMessage) ([][]byte, error) {
	key, err := t.Elems[0].fromJSONString(name)
	if err != nil {
		return nil, err
	}
	value, err := t.Elems[1].fromJSON(member)
	if value == nil && err == nil {
		err = diag.Invalidf("Invalid null value in map")
	}
	return append(parts, key, value), err
}
