package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// nameList is a repeatable flag of column names: a,b or "a, b",c.
type nameList []string

func (l *nameList) String() string     { return strings.Join(*l, ",") }
func (l *nameList) IsCumulative() bool { return true }

func (l *nameList) Set(text string) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace = true
	names, err := reader.Read()
	if errors.Is(err, io.EOF) || slices.Contains(names, "") {
		err = errors.New("a name is empty")
	}
	if err != nil {
		return fmt.Errorf("%q is not a list of column names: %w", text, err)
	}
	for _, name := range names {
		if !strings.Contains(text, `"`) {
			name = strings.TrimSpace(name)
		}
		*l = append(*l, name)
	}
	return nil
}
