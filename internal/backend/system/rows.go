package system

import (
	"math"
	"strconv"

	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// The versions of Cassandra and of CQL that the node speaks. Drivers choose their
// protocol version and their schema queries by them.
const (
	ReleaseVersion = "5.0.9"
	CQLVersion     = "3.4.7"
)

const (
	clusterName = "Partita"
	partitioner = "Murmur3Partitioner"
	// partitionerClass is the name by which drivers know how to compute tokens.
	partitionerClass = "org.apache.cassandra.dht." + partitioner
)

// nodeToken is the node's only token, so it owns the whole ring.
var nodeToken = strconv.FormatInt(math.MinInt64, 10)

// sources holds what fills each table. The other tables are empty.
var sources = map[string]func(*sheet){
	"system.local":                    (*sheet).addLocal,
	"system.IndexInfo":                (*sheet).addBuiltIndexes,
	"system.size_estimates":           func(s *sheet) { s.addEstimates("primary") },
	"system.table_estimates":          func(s *sheet) { s.addEstimates("local_primary", "primary") },
	"system_schema.keyspaces":         func(s *sheet) { s.addKeyspaces(false) },
	"system_schema.tables":            func(s *sheet) { s.addTables(false) },
	"system_schema.columns":           func(s *sheet) { s.addColumns(false) },
	"system_schema.dropped_columns":   (*sheet).addDroppedColumns,
	"system_schema.indexes":           (*sheet).addIndexes,
	"system_schema.types":             (*sheet).addTypes,
	"system_virtual_schema.keyspaces": func(s *sheet) { s.addKeyspaces(true) },
	"system_virtual_schema.tables":    func(s *sheet) { s.addTables(true) },
	"system_virtual_schema.columns":   func(s *sheet) { s.addColumns(true) },
	"system_auth.roles":               (*sheet).addRoleRows,
	"system_auth.role_members":        (*sheet).addRoleRows,
	"system_auth.role_permissions":    (*sheet).addRoleRows,
	"system_traces.sessions":          (*sheet).addTraceSessions,
	"system_traces.events":            (*sheet).addTraceEvents,
	"system_views.clients":            (*sheet).addClients,
	"system_views.settings":           (*sheet).addSettings,
	"system_views.sai_column_indexes": (*sheet).addAttachedIndexes,
}

// text returns s as a value, which is empty and not null when s is empty.
func text(s string) []byte { return append([]byte{}, s...) }

var listOfText = types.ListOf(types.Text)

// textList returns a list of text, or a set if the items are in order.
func textList(items ...string) []byte {
	parts := make([][]byte, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return listOfText.Join(nil, parts)
}

func (s *sheet) addLocal() {
	ip, port := s.ip(), s.port()
	// Drivers take a new host id for a new node, so it must survive a restart.
	hostID := nameUUID(clusterName)
	s.add(cells{
		"key": text("local"), "bootstrapped": text("COMPLETED"), "gossip_generation": types.Int32(1),
		"cluster_name": text(clusterName), "data_center": text(schema.DataCenter), "rack": text("rack1"),
		"host_id": hostID[:], "schema_version": s.catalog.Version[:],
		"release_version": text(ReleaseVersion), "cql_version": text(CQLVersion), "native_protocol_version": text("5"),
		"partitioner": text(partitionerClass), "tokens": textList(nodeToken),
		"rpc_address": ip, "broadcast_address": ip, "listen_address": ip,
		"rpc_port": port, "broadcast_port": port, "listen_port": port,
	})
}

func (s *sheet) addSettings() {
	for name, value := range map[string]string{
		"cluster_name": clusterName, "partitioner": partitionerClass, "num_tokens": "1",
		"rpc_address": s.Address.Addr().String(), "native_transport_port": strconv.Itoa(int(s.Address.Port())),
		"materialized_views_enabled": "false", "sasi_indexes_enabled": "false",
		"user_defined_functions_enabled": "false", "dynamic_data_masking_enabled": "false",
		"drop_compact_storage_enabled": "false", "cdc_enabled": "false", "default_secondary_index": "legacy_local_table",
		"batch_size_warn_threshold": "5KiB", "batch_size_fail_threshold": "50KiB",
		"unlogged_batch_across_partitions_warn_threshold": "10", "native_transport_max_frame_size": "16MiB",
		"tombstone_warn_threshold": "1000", "tombstone_failure_threshold": "100000",
	} {
		s.add(cells{"name": text(name), "value": text(value)})
	}
}

func (s *sheet) addKeyspaces(virtual bool) {
	for k := range s.keyspaces(virtual) {
		s.add(cells{
			"keyspace_name": text(k.Name), "durable_writes": types.Bool(k.DurableWrites),
			"replication": schema.TextMap(k.Replication),
		})
	}
}

func (s *sheet) addTables(virtual bool) {
	for _, t := range s.tables(virtual) {
		row := t.Options.Row()
		row["keyspace_name"], row["table_name"], row["id"] = text(t.Keyspace), text(t.Name), t.ID[:]
		// Drivers take a table without "compound" for one with compact storage.
		row["flags"] = textList("compound")
		if t.IsCounter() {
			row["flags"] = textList("compound", "counter")
		}
		s.add(row)
	}
}

func (s *sheet) addColumns(virtual bool) {
	for _, t := range s.tables(virtual) {
		keyspace, table := text(t.Keyspace), text(t.Name)
		for _, c := range t.Columns {
			name, position, order := text(c.Name), -1, "none"
			switch c.Kind {
			case schema.PartitionKey:
				position = c.Position
			case schema.Clustering:
				position, order = c.Position-len(t.PartitionKey), "asc"
			}
			if c.Descending {
				order = "desc"
			}
			s.add(cells{
				"keyspace_name": keyspace, "table_name": table, "column_name": name, "column_name_bytes": name,
				"kind": text(c.Kind.String()), "position": types.Int32(int32(position)),
				"clustering_order": text(order), "type": text(c.Type.String()),
			})
		}
	}
}

func (s *sheet) addDroppedColumns() {
	for _, t := range s.tables(false) {
		for _, c := range t.Dropped {
			s.add(cells{
				"keyspace_name": text(t.Keyspace), "table_name": text(t.Name), "column_name": text(c.Name),
				"dropped_time": types.Int64(c.Timestamp / 1000), "kind": text(c.Kind.String()), "type": text(c.Type.String()),
			})
		}
	}
}

func (s *sheet) addTypes() {
	for k := range s.keyspaces(false) {
		for _, u := range k.Types {
			fieldTypes := make([]string, len(u.Elems))
			for i, t := range u.Elems {
				fieldTypes[i] = t.String()
			}
			s.add(cells{
				"keyspace_name": text(k.Name), "type_name": text(u.Name),
				"field_names": textList(u.Fields...), "field_types": textList(fieldTypes...),
			})
		}
	}
}

func (s *sheet) eachIndex(visit func(*schema.Table, *schema.Index)) {
	for _, t := range s.tables(false) {
		for _, index := range t.Indexes {
			visit(t, index)
		}
	}
}

func (s *sheet) addIndexes() {
	s.eachIndex(func(t *schema.Table, index *schema.Index) {
		s.add(cells{
			"keyspace_name": text(t.Keyspace), "table_name": text(t.Name), "index_name": text(index.Name),
			"kind": text(index.Kind()), "options": schema.TextMap(index.Parameters()),
		})
	})
}

// addBuiltIndexes lists every index, since one is built before it is in the
// catalog.
func (s *sheet) addBuiltIndexes() {
	s.eachIndex(func(t *schema.Table, index *schema.Index) {
		s.add(cells{"table_name": text(t.Keyspace), "index_name": text(index.Name)})
	})
}

func (s *sheet) addAttachedIndexes() {
	s.eachIndex(func(t *schema.Table, index *schema.Index) {
		if index.StorageAttached {
			s.add(cells{
				"keyspace_name": text(t.Keyspace), "table_name": text(t.Name), "index_name": text(index.Name),
				"column_name": text(index.Column), "is_building": types.Bool(false), "is_queryable": types.Bool(true),
				"analyzer": text(query.AnalyzerOf(index).String()), "is_string": types.Bool(index.HoldsStrings(t)),
			})
		}
	})
}
