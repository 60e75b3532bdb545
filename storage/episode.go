package storage

import (
	"slices"
)

// logDelay is how long, in seconds, after its commit an operation may be said to end.
const logDelay = 5

// An episode is what happened to one projection on one node between two looks.
// In Eon Mode it covers all shards, because the history does not name the shard.
type episode struct {
	// floor is the latest epoch before the episode. A load since has a later one.
	floor int64
	// The look before the episode lasted from lookBegan to lookEnded, on the server's clock.
	lookBegan, lookEnded float64

	born []arrival
	gone []departure
	// counted is what the episode has added to the counters so far.
	counted Flow

	// rewrites is in the order of completion.
	rewrites []Completion
	// moveouts holds their inputs.
	moveouts []Container

	// unexplained holds the rewrites that were seen and have no row yet.
	unexplained []arrival
	// waited counts the updates for which the episode has waited for late rows.
	waited int
}

// departure is a container that was seen to go.
type departure struct {
	Container
	// input says that an operation read it, as far as its epochs tell.
	input bool
}

// note adds what the containers of one site showed, and what that counted for.
func (e *episode) note(born []arrival, gone []Container, counted Flow) {
	e.born = append(e.born, born...)
	for _, c := range gone {
		e.gone = append(e.gone, departure{Container: c})
	}
	e.counted.Add(counted)
}

// admit takes in an operation, if it can be accounted for.
func (e *episode) admit(op Completion) {
	if op.Operation == "moveout" {
		e.moveouts = append(e.moveouts, op.input())
		return
	}
	if !e.accountsFor(op) {
		return
	}
	e.rewrites = append(e.rewrites, op)
	for i, g := range e.gone {
		if !g.WOS && op.input().covers(g.Container) && g.Bytes <= op.Bytes {
			e.gone[i].input = true
		}
	}
}

// lateRows says how many of the first operations belong to this episode, which
// has ended: all up to the last that wrote one of its unexplained containers, or
// that ended before its look did. next is the episode after it.
func (e *episode) lateRows(ops []Completion, next *episode) (n int) {
	if i := slices.IndexFunc(ops, func(op Completion) bool {
		return op.EndEpoch > next.floor || op.Time > next.lookEnded+logDelay || next.hasInputs(op)
	}); i >= 0 {
		ops = ops[:i]
	}
	taken := make([]bool, len(ops))
	for _, c := range e.unexplained {
		for _, exact := range []bool{true, false} {
			best := closest(ops, c.Bytes, func(i int) bool {
				in := ops[i].input()
				// An operation on just this container read it.
				return !taken[i] && (ops[i].Containers > 1 || in.Bytes != c.Bytes) && (exact && c.sameEpochs(in) || !exact && in.covers(c.Container))
			})
			if best >= 0 {
				taken[best], n = true, max(n, best+1)
				break
			}
		}
	}
	for n < len(ops) && ops[n].Time < next.lookEnded {
		n++
	}
	return n
}

// isEarly says that the operation's inputs are still there, and its output is
// not. Its row may have been logged before its commit.
func (e *episode) isEarly(op Completion, later []Completion, held []Container) bool {
	in := op.input()
	if !op.rewrites() || slices.ContainsFunc(later, func(next Completion) bool { return next.input().covers(in) }) {
		return false
	}
	if slices.ContainsFunc(e.born, func(c arrival) bool {
		return op.Containers > 1 && c.sameEpochs(in) || op.Containers == 1 && in.covers(c.Container) && c.Bytes < op.Bytes
	}) {
		return false
	}
	within := slices.DeleteFunc(slices.Clone(held), func(c Container) bool { return c.WOS || !in.covers(c) })
	return int64(len(within)) >= op.Containers && total(within).Bytes >= op.Bytes
}

// accountsFor says that the episode can tell where the operation's inputs came
// from. It cannot if the operation is older than the episode, or if they came
// from another table. They would then be taken for new loads.
func (e *episode) accountsFor(op Completion) bool {
	if op.EndEpoch <= e.floor && (op.Time < e.lookBegan || op.Time < e.lookEnded && !e.hasInputs(op)) {
		return false
	}
	known := func(epoch int64, edge func(Container) int64) bool {
		at := Container{StartEpoch: epoch, EndEpoch: epoch}
		return epoch > e.floor ||
			slices.ContainsFunc(e.gone, func(g departure) bool { return edge(g.Container) == epoch || g.WOS && g.covers(at) }) ||
			slices.ContainsFunc(e.rewrites, func(earlier Completion) bool { return earlier.input().covers(at) })
	}
	return known(op.StartEpoch, func(c Container) int64 { return c.StartEpoch }) &&
		known(op.EndEpoch, func(c Container) int64 { return c.EndEpoch })
}

// hasInputs says that the episode saw the operation's inputs go, and did not see
// its output go. That settles where an operation belongs which ended during a look.
func (e *episode) hasInputs(op Completion) bool {
	in := op.input()
	if op.Containers == 1 {
		return e.seenToGo(in) != nil
	}
	var inputs []Container
	for _, g := range e.gone {
		if in.covers(g.Container) {
			inputs = append(inputs, g.Container)
		}
	}
	return int64(len(inputs)) >= op.Containers && total(inputs).Bytes >= op.Bytes && !slices.ContainsFunc(inputs, in.sameEpochs)
}

// mayReadLoads says that the operation's epochs leave room for a container that
// was loaded, or moved out, during the episode.
func (e *episode) mayReadLoads(op Completion) bool {
	return op.EndEpoch > e.floor || slices.ContainsFunc(e.gone, func(g departure) bool { return g.WOS && g.overlaps(op.input()) })
}

// isRewrite says that only a mergeout or a purge can have written the container.
// A load has one epoch, and a refresh or a recovery replaces nothing.
func (e *episode) isRewrite(c arrival) bool {
	if c.loaded < c.Bytes {
		return c.replaces
	}
	return c.StartEpoch < c.EndEpoch && !c.movedOut && !slices.ContainsFunc(e.moveouts, func(m Container) bool { return m.covers(c.Container) })
}

// countUpTo raises the episode's count to r, and returns what that added. Counters
// cannot fall, so what one of the two has too much, the other goes without.
func (e *episode) countUpTo(r reconciled) (more Flow) {
	room := max(0, r.Loaded+r.Rewritten-e.counted.Loaded-e.counted.Rewritten)
	more.Loaded = min(room, max(0, r.Loaded-e.counted.Loaded))
	more.Rewritten = room - more.Loaded
	more.LoadedContainers = max(0, r.LoadedContainers-e.counted.LoadedContainers)
	more.Estimated = min(more.Rewritten, max(0, r.Estimated-e.counted.Estimated))
	if len(r.unexplained) > 0 || r.lostOutput {
		more.Gaps = 1 - e.counted.Gaps
	}
	e.counted.Add(more)
	return more
}
