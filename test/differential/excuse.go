package differential

import "github.com/partita-db/partita/internal/cql/diag"

// An excuse is a kind of difference that is Cassandra's fault or that it leaves
// undefined. Each is counted, and listed in docs/compatibility.md.
type excuse struct {
	name    string
	applies func(outcome) bool
}

var excuses = []excuse{
	{"Cassandra crashes", func(o outcome) bool {
		return o.wantCode(diag.Server) || o.wantCode(diag.ReadFailure) || o.wantCode(diag.WriteFailure)
	}},
	{"Cassandra times out", func(o outcome) bool { return o.wantCode(diag.ReadTimeout) || o.wantCode(diag.WriteTimeout) }},
}

func (o outcome) wantCode(code diag.Code) bool { return o.want.Err != nil && o.want.Err.Code == code }

// excuse returns why a difference does not count, or "". Nothing excuses a
// server error from Partita.
func (o outcome) excuse() string {
	if o.got.Err != nil && o.got.Err.Code == diag.Server {
		return ""
	}
	for _, e := range excuses {
		if e.applies(o) {
			return e.name
		}
	}
	return ""
}
