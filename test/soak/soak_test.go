package main

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestBriefSoak(t *testing.T) {
	var out strings.Builder
	if err := soak(t.Context(), settings{duration: 4 * time.Second, connections: 50, rate: 2000}, &out); err != nil {
		t.Errorf("%v\n%s", err, &out)
	}
}

func TestLeaksFailAndTeethPass(t *testing.T) {
	for want, shape := range map[string]func(i float64) sample{
		"": func(i float64) sample {
			return sample{goroutines: 560, heap: 150 + float64(int(i)%10)*6, resident: 300}
		},
		"goroutines": func(i float64) sample { return sample{goroutines: 560 + i/4} },
		"live heap":  func(i float64) sample { return sample{heap: 150 + i/3} },
		"resident":   func(i float64) sample { return sample{resident: 300 + i} },
	} {
		var samples []sample
		for i := range sampleCount {
			samples = append(samples, shape(float64(i)))
		}
		if err := judge(io.Discard, samples, true); (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
