package cluster

import (
	"errors"
	"fmt"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// raw is a value that gocql passes through as it is.
type raw []byte

func (r *raw) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return *r, nil }

func (r *raw) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	*r = data
	return nil
}

// arguments returns values in the form that gocql binds.
func arguments(values [][]byte) []any {
	args := make([]any, len(values))
	for i := range values {
		if args[i] = (*raw)(&values[i]); types.IsUnset(values[i]) {
			args[i] = gocql.UnsetValue
		}
	}
	return args
}

// opaqueTuple keeps gocql from spreading a tuple over several values.
type opaqueTuple struct {
	gocql.TypeInfo // of a blob
	fields         []gocql.TypeInfo
}

// composite teaches gocql one type that has parameters.
type composite struct {
	params     []any
	fromParams func(params []any) gocql.TypeInfo
	class      string // of a type that the protocol spells as a Java class
}

func (c composite) Params(int) []any { return append([]any(nil), c.params...) }

func (c composite) TypeInfoFromParams(_ int, params []any) (gocql.TypeInfo, error) {
	return c.fromParams(params), nil
}

func (c composite) TypeInfoFromString(_ int, args string) (info gocql.TypeInfo, err error) {
	defer func() {
		if problem := recover(); problem != nil { // how gocql reports a class that it does not know
			err = fmt.Errorf("%v", problem)
		}
	}()
	return builtIn("org.apache.cassandra.db.marshal." + c.class + "(" + args + ")"), nil
}

func builtIn(name string) gocql.TypeInfo { return gocql.NewNativeType(4, gocql.TypeCustom, name) }

// wireTypes returns gocql's usual types, but for tuples. A registered type cannot
// be replaced, so the others are registered anew.
func wireTypes() (*gocql.RegisteredTypes, error) {
	inner := (*gocql.TypeInfo)(nil)
	collection := func(example string, params ...any) composite {
		return composite{params: params, fromParams: func(params []any) gocql.TypeInfo {
			c := builtIn(example).(gocql.CollectionType)
			if c.Elem = params[len(params)-1].(gocql.TypeInfo); len(params) == 2 {
				c.Key = params[0].(gocql.TypeInfo)
			}
			return c
		}}
	}
	r := &gocql.RegisteredTypes{}
	return r, errors.Join(
		r.RegisterType(gocql.TypeList, "list", collection("list<int>", inner)),
		r.RegisterType(gocql.TypeSet, "set", collection("set<int>", inner)),
		r.RegisterType(gocql.TypeMap, "map", collection("map<int, int>", inner, inner)),
		r.RegisterType(gocql.TypeTuple, "tuple", composite{params: []any{[]gocql.TypeInfo(nil)}, fromParams: func(params []any) gocql.TypeInfo {
			return opaqueTuple{builtIn("blob"), params[0].([]gocql.TypeInfo)}
		}}),
		r.RegisterType(gocql.TypeUDT, "udt", composite{params: []any{"", "", []gocql.UDTField(nil)}, fromParams: func(params []any) gocql.TypeInfo {
			return gocql.UDTTypeInfo{Keyspace: params[0].(string), Name: params[1].(string), Elements: params[2].([]gocql.UDTField)}
		}}),
		r.RegisterCustom("VectorType", composite{class: "VectorType"}),
		r.RegisterCustom("DurationType", composite{class: "DurationType"}),
	)
}

var natives = func() map[gocql.Type]*types.Type {
	byID := map[gocql.Type]*types.Type{gocql.TypeVarchar: types.Text}
	for _, t := range types.Natives {
		byID[builtIn(t.String()).Type()] = t
	}
	return byID
}()

// typeOf returns the type that gocql has read. One that CQL has no name for is a
// blob, and the protocol does not tell whether one is frozen.
func typeOf(info gocql.TypeInfo) *types.Type {
	switch info := info.(type) {
	case gocql.CollectionType:
		switch info.Type() {
		case gocql.TypeMap:
			return types.MapOf(typeOf(info.Key), typeOf(info.Elem))
		case gocql.TypeSet:
			return types.SetOf(typeOf(info.Elem))
		}
		return types.ListOf(typeOf(info.Elem))
	case gocql.VectorType:
		return types.VectorOf(typeOf(info.SubType), info.Dimensions)
	case gocql.TupleTypeInfo: // within a vector
		return typeOf(opaqueTuple{fields: info.Elems})
	case opaqueTuple:
		fields := make([]*types.Type, len(info.fields))
		for i, field := range info.fields {
			fields[i] = typeOf(field)
		}
		return types.TupleOf(fields...)
	case gocql.UDTTypeInfo:
		t := &types.Type{Kind: types.KindUser, Keyspace: info.Keyspace, Name: info.Name}
		for _, field := range info.Elements {
			t.Fields, t.Elems = append(t.Fields, field.Name), append(t.Elems, typeOf(field.Type).Freeze())
		}
		return t
	}
	if t := natives[info.Type()]; t != nil {
		return t
	}
	return types.Blob
}

func specs(columns []gocql.ColumnInfo) []schema.ColumnSpec {
	out := make([]schema.ColumnSpec, len(columns))
	for i, c := range columns {
		out[i] = schema.ColumnSpec{Keyspace: c.Keyspace, Table: c.Table, Name: c.Name, Type: typeOf(c.TypeInfo)}
	}
	return out
}
