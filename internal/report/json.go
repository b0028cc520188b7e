package report

import (
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// The JSON report is an interface: its names may be added to, and never changed.
type (
	jsonReport struct {
		Keyspace          string           `json:"keyspace"`
		HorizonYears      int              `json:"horizon_years"`
		Limits            jsonSize         `json:"limits"`
		RequestsPerSecond float64          `json:"requests_per_second"`
		Tables            []jsonTable      `json:"tables"`
		Queries           []jsonQuery      `json:"queries"`
		UndeclaredWrites  []jsonQuery      `json:"undeclared_writes"`
		Assumed           []jsonAssumption `json:"assumed"`
		Sampled           []sampledFigure  `json:"sampled"`
		Samples           []string         `json:"samples,omitempty"`
		Warnings          []jsonWarning    `json:"warnings"`
	}
	jsonTable struct {
		Name         string         `json:"name"`
		Role         layout.Role    `json:"role"`
		Purpose      layout.Purpose `json:"purpose,omitempty"`
		Entity       string         `json:"entity,omitempty"`
		PartitionKey []jsonColumn   `json:"partition_key"`
		Clustering   []jsonColumn   `json:"clustering"`
		Columns      []jsonColumn   `json:"columns"`
		Largest      jsonSize       `json:"largest_partition"`
		Mean         jsonSize       `json:"mean_partition"`
		Partitions   float64        `json:"partitions"`
		Rows         float64        `json:"rows"`
		Bytes        float64        `json:"bytes"`
		WhyBuckets   string         `json:"why_buckets,omitempty"`
	}
	jsonColumn struct {
		Name string `json:"name"`
		Type string `json:"type"`
		From string `json:"from,omitempty"`
		Part string `json:"part,omitempty"`
		// Bucket is spelled as the pin is: a period in quotes, or a number.
		Bucket json.RawMessage `json:"bucket,omitempty"`
		Width  int64           `json:"width,omitempty"`
		Order  string          `json:"order,omitempty"`
	}
	jsonSize struct {
		Rows  float64 `json:"rows"`
		Cells float64 `json:"cells"`
		Bytes float64 `json:"bytes"`
	}
	jsonQuery struct {
		Name      string     `json:"name"`
		Tables    []string   `json:"tables"`
		Requests  float64    `json:"requests"`
		PerSecond float64    `json:"per_second"`
		Cost      float64    `json:"cpu_microseconds"`
		Read      *jsonRead  `json:"read,omitempty"`
		Write     *jsonWrite `json:"write,omitempty"`
	}
	jsonRead struct {
		Why        string          `json:"why"`
		Partitions float64         `json:"partitions"`
		Rows       float64         `json:"rows"`
		Returned   float64         `json:"returned"`
		Rejected   []jsonRejection `json:"rejected"`
	}
	jsonRejection struct {
		What string `json:"what"`
		Why  string `json:"why"`
	}
	jsonWrite struct {
		Path          layout.WritePath   `json:"path"`
		Why           string             `json:"why"`
		Steps         []jsonStep         `json:"steps"`
		Rows          map[string]float64 `json:"rows"`
		MeanFanOut    float64            `json:"mean_fan_out"`
		LargestFanOut float64            `json:"largest_fan_out"`
	}
	jsonStep struct {
		What     string  `json:"what"`
		Requests float64 `json:"requests"`
	}
	jsonAssumption struct {
		Subject string `json:"subject"`
		Figure  string `json:"figure"`
		Value   string `json:"value"`
	}
	jsonWarning struct {
		Line    int    `json:"line"`
		Message string `json:"message"`
		Hint    string `json:"hint"`
	}
)

func (r Report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(jsonReport{
		Keyspace: r.Model.Keyspace, HorizonYears: design.HorizonYears, Limits: sizeJSON(design.Limits),
		RequestsPerSecond: rounded(r.Requests),
		Tables:            lists.Map(r.Tables, tableJSON),
		Queries:           lists.Map(r.Queries, queryJSON),
		UndeclaredWrites: lists.Map(r.Undeclared, func(w *design.Write) jsonQuery {
			return queryJSON(&design.Query{
				Query:  &model.Query{Name: undeclaredName(w), PerSecond: model.Figure{Value: w.PerSecond}},
				Tables: lists.Map(w.Tables, func(t design.Written) string { return t.Table.Name }), Requests: w.Requests, Cost: w.Cost, Writing: w,
			})
		}),
		Assumed: lists.Map(r.Assumptions, func(a design.Assumption) jsonAssumption {
			return jsonAssumption{a.Subject, a.Figure, strings.ReplaceAll(a.Value, ",", "")}
		}),
		Sampled: sampledFigures(r.Model), Samples: r.Samples,
		Warnings: lists.Map(r.Warnings, func(e *diag.Error) jsonWarning {
			line, _ := diag.File{Text: r.Model.Text}.Position(e.Span.Start)
			return jsonWarning{line, e.Message, e.Hint}
		}),
	})
}

// rounded drops the digits that only tell of floating point.
func rounded(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 6, 64), 64)
	return v
}

func sizeJSON(s design.Size) jsonSize {
	return jsonSize{math.Round(s.Rows), math.Round(s.Cells), math.Round(s.Bytes)}
}

func tableJSON(t *design.Table) jsonTable {
	out := jsonTable{
		Name: t.Name, Role: t.Role, Purpose: t.Purpose,
		PartitionKey: lists.Map(t.Partition, columnJSON), Clustering: lists.Map(t.Clustering, columnJSON), Columns: lists.Map(t.Columns, columnJSON),
		Largest: sizeJSON(t.Largest), Mean: sizeJSON(t.Mean),
		Partitions: math.Round(t.Partitions), Rows: math.Round(t.Rows), Bytes: math.Round(t.Bytes), WhyBuckets: t.Why,
	}
	if t.Entity != nil {
		out.Entity = t.Entity.Name
	}
	for i, c := range t.Clustering {
		out.Clustering[i].Order = strings.ToLower(layout.Direction(c.Descending))
	}
	return out
}

func columnJSON(c layout.Column) jsonColumn {
	out := jsonColumn{Name: c.Name, Type: c.Type.String()}
	switch c.Kind {
	case layout.Value:
		out.From = c.Field.String()
	case layout.Element, layout.MapKey:
		out.From, out.Part = c.Field.String(), string(c.Kind)
	case layout.TimeBucket:
		out.Bucket, out.Width = strconv.AppendQuote(nil, string(c.Period)), c.Width
	case layout.HashBucket:
		out.Bucket = strconv.AppendInt(nil, int64(c.Buckets), 10)
	}
	return out
}

func queryJSON(q *design.Query) jsonQuery {
	out := jsonQuery{Name: q.Name, Tables: q.Tables, Requests: rounded(q.Requests), PerSecond: rounded(q.PerSecond.Value), Cost: math.Round(q.Cost)}
	if r := q.Reading; r != nil {
		out.Read = &jsonRead{
			Why: whyKey(r.Plan), Partitions: rounded(r.Partitions), Rows: rounded(r.Rows), Returned: rounded(r.Returned),
			Rejected: lists.Map(r.Rejected, func(r design.Rejection) jsonRejection { return jsonRejection(r) }),
		}
	}
	if w := q.Writing; w != nil {
		out.Write = &jsonWrite{
			Path: w.Path, Why: w.Why, Rows: map[string]float64{},
			Steps:      lists.Map(w.Steps, func(s design.Step) jsonStep { return jsonStep{s.What, rounded(s.Requests)} }),
			MeanFanOut: rounded(w.MeanFanOut), LargestFanOut: rounded(w.LargestFanOut),
		}
		for _, t := range w.Tables {
			out.Write.Rows[t.Table.Name] = rounded(t.Rows)
		}
	}
	return out
}
