package launch

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

var metricsURL = regexp.MustCompile(`http://\S+/metrics`)

// Metrics scrapes a server that was started with --metrics. A key is a metric's
// name with its labels as the page has them, or alone for the sum over them.
func (s *Server) Metrics(ctx context.Context) (map[string]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, metricsURL.FindString(s.Banner), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New("the metrics were refused: " + response.Status)
	}
	metrics, lines := map[string]float64{}, bufio.NewScanner(response.Body)
	for lines.Scan() {
		line := lines.Text()
		if end := strings.LastIndexByte(line, ' '); end > 0 && line[0] != '#' {
			value, err := strconv.ParseFloat(line[end+1:], 64)
			if err != nil {
				return nil, err
			}
			if name, _, labelled := strings.Cut(line[:end], "{"); labelled {
				metrics[name] += value
			}
			metrics[line[:end]] = value
		}
	}
	return metrics, lines.Err()
}
