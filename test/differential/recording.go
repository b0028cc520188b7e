package differential

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/partita-db/partita/test/harness"
)

// A recording is a round as it was played, with all that the judge said. Nearly
// all of a round's time is Cassandra's, so a recording checks another build of
// Partita at a fraction of the cost.
type recording struct {
	Seed     uint64
	Scenario string
	Steps    []verdict
}

// A verdict is the judge's half of an outcome.
type verdict struct {
	Step                            harness.Step
	Want, Unpaged, Unindexed, Again *harness.Answer `json:",omitempty"`
}

func (rec *recording) add(o outcome) {
	rec.Steps = append(rec.Steps, verdict{o.step, o.want, o.unpaged, o.unindexed, o.again})
}

// save writes the recording into a folder, if one is given.
func (rec *recording) save(folder string) error {
	if folder == "" {
		return nil
	}
	file, err := os.Create(filepath.Join(folder, fmt.Sprintf("%d-%s.json.gz", rec.Seed, rec.Scenario)))
	if err != nil {
		return err
	}
	packed := gzip.NewWriter(file)
	return errors.Join(json.NewEncoder(packed).Encode(rec), packed.Close(), file.Close())
}

func loadRecording(path string) (*recording, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	rec := new(recording)
	return rec, json.NewDecoder(unpacked).Decode(rec)
}

// Replay plays a recorded round to Partita alone. Nothing can be shrunk without
// the judge, so a difference is reported as its one statement.
func (r *Run) Replay(ctx context.Context, path string) (err error) {
	rec, err := loadRecording(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	ours, err := openFresh(ctx, rec.Steps[0].Want.Keyspace)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.close()) }()
	for _, v := range rec.Steps {
		o := outcome{step: v.Step, want: v.Want, unpaged: v.Unpaged, unindexed: v.Unindexed, again: v.Again}
		if o.got, err = ours.Play(v.Step); err != nil {
			return fmt.Errorf("seed %d, on %s: %w", rec.Seed, v.Step.CQL, err)
		}
		if kind, first := r.count(rec.Scenario, rec.Seed, o); first {
			r.Report(kind, fmt.Sprintf("# Seed %d, %s.\n%s", rec.Seed, rec.Scenario, transcript([]outcome{o})))
		}
	}
	return nil
}
