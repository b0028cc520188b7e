package transcripts

import (
	"testing"

	"github.com/partita-db/partita/test/harness"
)

func TestPartita(t *testing.T) {
	eachFile(t, func(t *testing.T, file string) {
		partita, err := harness.StartPartita()
		if err != nil {
			t.Fatal(err)
		}
		play(t, partita, file, false)
		if err := partita.Close(); err != nil {
			t.Error(err)
		}
	})
}
