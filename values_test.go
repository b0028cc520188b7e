package partita_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/partita-db/partita"
)

type values struct {
	UUID    partita.UUID
	Date    partita.Null[partita.Date]
	Decimal partita.Decimal
}

func TestValuesInJSON(t *testing.T) {
	for _, want := range []string{
		`{"UUID":"a0000000-0000-4000-8000-000000000001","Date":"2024-02-29","Decimal":"-19.90"}`,
		`{"UUID":"00000000-0000-0000-0000-000000000000","Date":null,"Decimal":"1E+30"}`,
		`{"UUID":"ffffffff-ffff-ffff-ffff-ffffffffffff","Date":"-0044-03-15","Decimal":"0"}`,
	} {
		v := values{Date: partita.Some(partita.Date{})}
		if err := json.Unmarshal([]byte(want), &v); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(v); string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
	if got := (partita.Decimal{}).String(); got != "0" {
		t.Errorf("the zero Decimal is %s", got)
	}
}

func TestBadText(t *testing.T) {
	for _, bad := range []string{
		`{"UUID":""}`, `{"UUID":"a0000000"}`, `{"Date":""}`, `{"Date":"2025-02-29"}`, `{"Date":"20250301"}`, `{"Decimal":""}`, `{"Decimal":"1,5"}`,
	} {
		if err := json.Unmarshal([]byte(bad), new(values)); !errors.Is(err, partita.ErrInvalid) {
			t.Errorf("%s: %v", bad, err)
		}
	}
}
