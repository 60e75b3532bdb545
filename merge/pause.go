package merge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/storage"
)

const (
	// nearPushback is the share of the container limit at which slices wait for mergeout, leaving room for other loads.
	nearPushback = 0.8
	// defaultContainerLimit stands in for a limit that the account may not read.
	defaultContainerLimit = 1024
)

// pauseReason says why another slice should not start now, or returns "".
func pauseReason(s *storage.Snapshot, settings storage.Settings) string {
	if down := s.Cluster.Missing(); len(down) > 0 {
		return "a node is down: " + strings.Join(down, ", ")
	}
	for _, t := range s.Tables {
		if share := settings.Pushback(t.Load()); share >= nearPushback {
			return fmt.Sprintf("%s.%s is near ROS pushback, at %s of the limit of %d containers", t.Schema, t.Name, term.Percent(share), settings.Limit)
		}
	}
	return ""
}

// health watches the database between slices.
type health struct {
	*run
	tables   []int64 // all that a slice writes to
	settings storage.Settings
	warned   bool
}

// await returns once the next slice may start, and fails if that takes longer than MaxPause.
func (h *health) await(ctx context.Context) error {
	h.enter("pause")
	reason, err := h.look(ctx)
	if reason != "" {
		h.opt.Notify(fmt.Sprintf("pausing for up to %s: %s", h.opt.MaxPause, reason))
	}
	deadline := time.Now().Add(h.opt.MaxPause)
	for wait := 100 * time.Millisecond; reason != ""; wait = min(2*wait, 10*time.Second) {
		if !time.Now().Before(deadline) {
			return fmt.Errorf("%s, still after --max-pause (%s)", reason, h.opt.MaxPause)
		}
		if err := sleep(ctx, min(wait, time.Until(deadline))); err != nil {
			return err
		}
		reason, err = h.look(ctx)
	}
	return err
}

func (h *health) look(ctx context.Context) (reason string, err error) {
	if h.tables == nil {
		journal, err := h.opt.Journal.Find(ctx, h.conn)
		if err != nil {
			return "", err
		}
		h.tables = []int64{h.target.ID, journal.ID}
		if h.stageMeter != nil {
			h.tables = append(h.tables, h.stageMeter.table.ID)
		}
		if h.settings, err = storage.ReadSettings(ctx, h.conn); err != nil {
			h.settings.Limit = defaultContainerLimit
		}
	}
	s, err := storage.Read(ctx, h.conn, h.tables...)
	switch {
	case err == nil:
		return pauseReason(s, h.settings), nil
	case errors.Is(err, storage.ErrUnsettled):
		return "a node is changing state", nil
	case h.conn.Broken() || ctx.Err() != nil:
		return "", err
	case !h.warned:
		h.warned = true
		h.warn("going on without watching for pushback or down nodes: %v", err)
	}
	return "", nil
}
