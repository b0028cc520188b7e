package metrics

import (
	"context"
	"time"

	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
)

const (
	// surveyRest is how much longer a survey rests than it works.
	surveyRest = 50
	// surveyPause comes between two surveys.
	surveyPause = 10 * time.Second
)

// surveyUntil measures every partition, again and again, at a pace that takes
// next to nothing from requests.
func (e *Endpoint) surveyUntil(ctx context.Context, db *engine.Engine) {
	large := engine.Size{Rows: int64(design.Limits.Rows), Bytes: int64(design.Limits.Bytes)}
	for ctx.Err() == nil {
		working := time.Now()
		tables, err := db.Survey(ctx, large, func() {
			if worked := time.Since(working); worked > time.Millisecond {
				rest(ctx, surveyRest*worked)
				working = time.Now()
			}
		})
		if err == nil { // one that fails leaves the last figures, and the health check says why
			e.tables.Store(&tables)
		}
		rest(ctx, surveyPause)
	}
}

func rest(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
