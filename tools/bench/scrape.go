package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// encoding is a value of Accept-Encoding.
type encoding string

const (
	plain  encoding = "identity"
	zipped encoding = "gzip"
)

// client uses no proxy, and leaves a compressed body as it came.
var client = &http.Client{Transport: &http.Transport{DisableCompression: true}}

func open(ctx context.Context, url string, accept encoding) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", string(accept))
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1000))
		return nil, fmt.Errorf("%s: %s: %s", url, response.Status, reason)
	}
	return response.Body, nil
}

func fetch(ctx context.Context, url string, accept encoding) ([]byte, error) {
	body, err := open(ctx, url, accept)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// timeFetch measures from the request to the last byte.
func timeFetch(ctx context.Context, url string, accept encoding) (time.Duration, error) {
	start := time.Now()
	body, err := open(ctx, url, accept)
	if err != nil {
		return 0, err
	}
	err = drain(body)
	return time.Since(start), err
}

// drain reads in larger pieces than io.Discard does, so that the client's own
// pace hides less of the server's.
func drain(body io.ReadCloser) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, body, make([]byte, 256<<10))
	return errors.Join(err, body.Close())
}

// scrape sums up the series of each metric name.
type scrape map[string]struct {
	series int64
	sum    float64
}

// parseScrape relies on there being no timestamps.
func parseScrape(text []byte) (scrape, error) {
	s := scrape{}
	for line := range strings.Lines(string(text)) {
		end := strings.IndexAny(line, "{ ")
		if end < 0 || line[0] == '#' {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		if err != nil {
			return nil, fmt.Errorf("the scrape's line %q: %w", line, err)
		}
		metric := s[line[:end]]
		metric.series++
		metric.sum += value
		s[line[:end]] = metric
	}
	return s, nil
}

func (s scrape) series() (n int64) {
	for _, metric := range s {
		n += metric.series
	}
	return n
}
