package collector

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/vtm/vtm/vertica"
)

// labelWriter spells the labels of a collector file as the official exporter
// does, so that selectors still match after the switch. That exporter prints
// the Go values that the driver makes of the cells.
type labelWriter struct {
	kinds []vertica.CellKind
	// zone is the session's offset, which the driver gives to times that have none.
	zone *time.Location
}

func newLabelWriter(ctx context.Context, conn *vertica.Conn, kinds []vertica.CellKind) (*labelWriter, error) {
	if !slices.Contains(kinds, vertica.TimeCell) && !slices.Contains(kinds, vertica.TimestampCell) {
		return &labelWriter{kinds: kinds}, nil
	}
	var now time.Time
	if err := conn.QueryRow(ctx, "SELECT /*+LABEL(vtm_time_zone)*/ NOW()", &now); err != nil {
		return nil, err
	}
	_, offset := now.Zone()
	return &labelWriter{kinds, time.FixedZone("", offset)}, nil
}

// label returns the server's text where the driver would fail, as for infinity.
func (w *labelWriter) label(column int, text string) string {
	switch kind := w.kinds[column]; kind {
	case vertica.BooleanCell:
		return strconv.FormatBool(text == "t")
	case vertica.FractionCell:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatFloat(f, 'g', -1, 64)
		}
	case vertica.DateCell:
		if t, err := time.Parse(time.DateOnly, text); err == nil {
			return t.Format(time.RFC3339)
		}
	case vertica.TimeCell, vertica.TimestampCell:
		stamp := text
		if kind == vertica.TimeCell {
			stamp = "0000-01-01 " + text
		}
		for _, offset := range []string{"", "-07", "-07:00"} {
			if t, err := time.ParseInLocation(time.DateTime+offset, stamp, w.zone); err == nil {
				return t.Format(time.RFC3339Nano)
			}
		}
	}
	return text
}
