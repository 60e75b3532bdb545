package storage

import (
	"cmp"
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
// has ended: all up to the last that wrote one of its unexplained containers, and
// then those that ended during the look, until next, the episode after it, has the inputs.
func (e *episode) lateRows(ops []Completion, next *episode) (n int) {
	unexplained := slices.SortedFunc(slices.Values(e.unexplained), func(a, b arrival) int { return cmp.Compare(b.Bytes, a.Bytes) })
	nextBegan := false
	for i, op := range ops {
		if op.EndEpoch > next.floor || op.Time > next.lookEnded+logDelay {
			break
		}
		// Another partition's containers can pass for the inputs, so an output weighs more.
		duringLook := op.Time < next.lookEnded
		nextBegan = nextBegan || next.hasInputs(op)
		if k := slices.IndexFunc(unexplained, op.mayHaveWritten); k >= 0 && (duringLook || !nextBegan) {
			unexplained, n, nextBegan = slices.Delete(unexplained, k, k+1), i+1, false
		} else if duringLook && !nextBegan {
			n = i + 1
		}
	}
	return n
}

// mayHaveWritten says that the container fits as the operation's output.
func (c Completion) mayHaveWritten(out arrival) bool {
	return c.Containers > 1 && out.sameEpochs(c.input()) || c.input().covers(out.Container) && out.Bytes < c.Bytes
}

// isEarly says that the operation's inputs are still there, and its output is
// not. Its row may have been logged before its commit.
func (e *episode) isEarly(op Completion, later []Completion, held []Container) bool {
	in := op.input()
	if !op.rewrites() || slices.ContainsFunc(later, func(next Completion) bool { return next.input().covers(in) }) {
		return false
	}
	if slices.ContainsFunc(e.born, func(c arrival) bool { return op.mayHaveWritten(c) && (op.Containers == 1 || c.sameEpochs(in)) }) {
		return false
	}
	if op.Containers == 1 {
		return e.seenToGo(in) == nil && slices.ContainsFunc(held, in.isLike)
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

// countUpTo raises the episode's count to r, and returns what that added. In the
// episode's own update, the history may still correct the split that the containers
// gave. Later the counters cannot fall, so what one has too much, the other goes without.
func (e *episode) countUpTo(r reconciled) (more Flow) {
	room := max(0, r.Loaded+r.Rewritten-e.counted.Loaded-e.counted.Rewritten)
	if more.Loaded = r.Loaded - e.counted.Loaded; e.waited > 0 {
		more.Loaded = min(room, max(0, more.Loaded))
	}
	more.Rewritten = room - more.Loaded
	more.LoadedContainers = max(0, r.LoadedContainers-e.counted.LoadedContainers)
	more.Estimated = max(0, min(r.Estimated, e.counted.Rewritten+more.Rewritten)-e.counted.Estimated)
	if len(r.unexplained) > 0 || r.lostOutput {
		more.Gaps = 1 - e.counted.Gaps
	}
	e.counted.Add(more)
	return more
}

// holdBackLoads takes back, in the episode's own update, the share of its rewrites
// that the containers alone put down to loads. The late rows will tell it better.
func (e *episode) holdBackLoads() (less Flow) {
	for _, c := range e.born {
		if e.isRewrite(c) {
			less.Loaded -= c.loaded
		}
	}
	e.counted.Add(less)
	return less
}
