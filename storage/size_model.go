package storage

import "slices"

const (
	// usualPurge is the share of a container at which the Tuple Mover purges it by default.
	usualPurge = 0.2
	// unusualSaving is how many times the usual makes a saving a single event,
	// such as the purge of a large delete.
	unusualSaving = 4
)

// sizeModel estimates the outputs that nothing saw, from those that are known.
type sizeModel struct {
	episode *episode
	// saving is the bytes that a mergeout saves for each container that it joins to the first.
	saving float64
	// purged is the share of its bytes that a container loses in a purge.
	purged float64
}

func (e *episode) newSizeModel(outputs []output) sizeModel {
	m := sizeModel{episode: e, purged: usualPurge}
	var saved, joined, freed, purged int64
	for i, op := range e.rewrites {
		switch out := outputs[i].bytes; {
		case out == 0:
		case op.Containers == 1:
			freed, purged = freed+op.Bytes-out, purged+op.Bytes
		default:
			saved, joined = saved+op.Bytes-out, joined+op.Containers-1
		}
	}
	if purged > 0 {
		m.purged = float64(freed) / float64(purged)
	}
	if joined > 0 {
		m.saving = float64(saved) / float64(joined)
	}
	return m
}

// distrust replaces a saving that the episode does not show, or that is unusual
// beside the last one or beside the size of a load.
func (m *sizeModel) distrust(last float64) {
	if last > 0 {
		if m.saving == 0 || m.saving > unusualSaving*last {
			m.saving = last
		}
	} else if load := m.episode.loadSize(); load > 0 && m.saving > unusualSaving*load {
		m.saving = load / 2
	}
}

// loadSize is the mean size of the unseen containers that the first mergeouts
// read, or 0. Nothing had been rewritten yet, so those were loads.
func (e *episode) loadSize() float64 {
	var first []Container
	var bytes, containers int64
	for i, op := range e.rewrites {
		if op.Containers > 1 && !slices.ContainsFunc(e.rewrites[:i], func(earlier Completion) bool { return earlier.mayFeed(op) }) {
			first, bytes, containers = append(first, op.input()), bytes+op.Bytes, containers+op.Containers
		}
	}
	for _, g := range e.gone {
		if g.input && slices.ContainsFunc(first, func(in Container) bool { return in.covers(g.Container) }) {
			bytes, containers = bytes-g.Bytes, containers-1
		}
	}
	return share(max(0, bytes), containers)
}

// output estimates what the operation at i wrote, which a later mergeout read.
func (m *sizeModel) output(i int) int64 {
	op := m.episode.rewrites[i]
	in := float64(op.Bytes)
	size := in * (1 - m.purged)
	if op.Containers > 1 {
		size = max(in/float64(op.Containers), in-m.saving*float64(op.Containers-1))
	} else if g := m.episode.seenToGo(op.input()); g != nil && g.Deleted > 0 {
		size = in * (1 - share(g.Deleted, g.Rows))
	}
	// The mergeout that read it had more than it. Of the next ones, any may be that one.
	var next Completion
	for _, later := range m.episode.rewrites[i+1:] {
		if op.mayFeed(later) && later.StartEpoch <= op.StartEpoch && (next.Bytes == 0 || later.EndEpoch == next.EndEpoch && later.Bytes > next.Bytes) {
			next = later
		}
	}
	if next.Bytes > 0 {
		return min(int64(size), next.Bytes-next.Containers)
	}
	return int64(size)
}
