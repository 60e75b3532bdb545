package storage

import (
	"cmp"
	"maps"
	"slices"
)

// maxWait is the most updates for which an episode waits while the history
// cannot be read. Otherwise it waits for one.
const maxWait = 10

// unit is what an episode covers. Its node is "" in Eon Mode.
type unit struct {
	projection int64
	node       string
}

func (c Cluster) unitOf(projection int64, node string) unit {
	if c.Eon() {
		node = ""
	}
	return unit{projection, node}
}

// A timeline is the open episodes of one unit. Most units have none. An
// episode stays until the history has been read once more, because a row can
// come late, and the containers do not always show that one is missing.
type timeline struct {
	// ended is oldest first. current is nil between updates, unless its node is down.
	ended   []*episode
	current *episode
	// queue holds the operations that no episode has taken. The first putOff of
	// them were early in the last update.
	queue  []Completion
	putOff int
}

// timelineOf returns the unit's timeline, with a current episode. It must come
// before the projection takes its fresh containers.
func (l *Ledger) timelineOf(u unit) *timeline {
	if l.timelines[u] == nil {
		l.timelines[u] = &timeline{}
	}
	t := l.timelines[u]
	if t.current == nil {
		t.current = l.beginEpisode(u)
	}
	return t
}

func (l *Ledger) beginEpisode(u unit) *episode {
	e := &episode{floor: l.last.epochs.Closed(), lookBegan: l.last.cluster.Now, lookEnded: l.last.ended}
	if f := l.projections[u.projection]; f != nil {
		marks := f.allMarks()
		if slices.Contains(l.last.cluster.hidden(), u.node) {
			e = &episode{floor: f.mark(marks, u.node)}
		}
		for site, mark := range marks {
			if u.node == "" || u.node == site {
				e.floor = max(e.floor, mark)
			}
		}
	}
	return e
}

// dealHistory gives each noted operation to its timeline.
func (l *Ledger) dealHistory(s *Snapshot) {
	for u := range l.timelines {
		l.timelineOf(u)
	}
	if l.history == nil || len(l.history.Completions) == 0 {
		return
	}
	// The history has the names that a projection had at the time.
	ids := map[Name]int64{}
	for id, f := range l.projections {
		ids[f.name] = id
	}
	for i := range s.Tables {
		for _, p := range s.Tables[i].Projections {
			ids[Name{s.Tables[i].Schema, p.Name}] = p.ID
		}
	}
	slices.SortStableFunc(l.history.Completions, func(a, b Completion) int { return cmp.Compare(a.Time, b.Time) })
	for _, c := range l.history.Completions {
		if id, ok := ids[Name{c.Schema, c.Projection}]; ok && (c.rewrites() || c.Operation == "moveout") {
			t := l.timelineOf(s.Cluster.unitOf(id, c.Node))
			t.queue = append(t.queue, c)
		}
	}
}

// brokenUnits returns a test for the units whose history cannot be used in this
// update: it has a gap, or their containers cannot be compared with the last look's.
func (l *Ledger) brokenUnits(s *Snapshot) func(unit) bool {
	var gaps map[string]bool
	if l.history != nil {
		gaps = l.history.Gaps
	}
	if !s.Cluster.Eon() {
		unseen := maps.Clone(l.unseen)
		return func(u unit) bool { return gaps[u.node] || unseen[u.node] }
	}
	broken, comparable := len(gaps) > 0, l.comparable(s)
	for shard := range s.Cluster.Readers {
		broken = broken || !comparable(shard)
	}
	return func(unit) bool { return broken }
}

// countHistory adds what the history shows to the flows, by table id.
func (l *Ledger) countHistory(s *Snapshot, broken func(unit) bool, flows map[int64]Flow) {
	hidden := s.Cluster.hidden()
	for u, t := range l.timelines {
		f := l.projections[u.projection]
		var more Flow
		switch {
		case f == nil:
			delete(l.timelines, u)
			continue
		case broken(u):
			*t, more = timeline{}, Flow{Gaps: 1}
		case slices.Contains(hidden, u.node):
			continue
		default:
			var held []Container
			if len(t.queue) > 0 && !l.final {
				held = slices.DeleteFunc(slices.Collect(f.set.all()), func(c Container) bool { return u.node != "" && c.Site != u.node })
			}
			t.deal(held)
			more = t.count(f, l.history != nil, l.final)
		}
		if len(t.ended)+len(t.queue) == 0 {
			delete(l.timelines, u)
		}
		flow := flows[f.table]
		flow.Add(more)
		if flow.Gaps = min(flow.Gaps, 1); flow != (Flow{}) {
			flows[f.table] = flow
		}
	}
	l.history = nil
}

// deal gives the queued operations to their episodes, and ends the current one.
// held is the containers that are there now, or nil if no operation can be put off.
func (t *timeline) deal(held []Container) {
	t.ended = append(t.ended, t.current)
	queue, putOff := t.queue, t.putOff
	for i, e := range t.ended[:len(t.ended)-1] {
		n := e.lateRows(queue, t.ended[i+1])
		for _, op := range queue[:n] {
			e.admit(op)
		}
		queue, putOff = queue[n:], putOff-n
	}
	t.queue = nil
	for i, op := range queue {
		if i >= putOff && t.current.isEarly(op, queue[i+1:], held) {
			t.queue = append(t.queue, op)
		} else {
			t.current.admit(op)
		}
	}
	t.current, t.putOff = nil, len(t.queue)
}

// count returns what the history adds to the episodes' counts, and closes those
// that cannot wait any longer. read is false if the history was not read.
func (t *timeline) count(f *followed, read, final bool) (more Flow) {
	t.ended = slices.DeleteFunc(t.ended, func(e *episode) bool {
		changed := len(e.born)+len(e.gone) > 0
		if !read && e.waited == 0 && changed {
			more.Gaps = 1
		}
		closes := final || !changed || e.waited >= maxWait || read && e.waited > 0
		r := e.reconcile(f.saving)
		if closes || len(r.unexplained) == 0 {
			f.saving = cmp.Or(r.saving, f.saving)
			more.Add(e.countUpTo(r))
		} else if read && e.waited == 0 {
			more.Add(e.holdBackLoads())
		}
		e.unexplained, e.waited = r.unexplained, e.waited+1
		return closes
	})
	return more
}
