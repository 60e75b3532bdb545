package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/vtm/vtm/sim"
	"github.com/vtm/vtm/vertica"
)

const (
	mergeRuns = 5
	ordersSQL = `CREATE TABLE orders (id INT PRIMARY KEY, sku VARCHAR(20), note VARCHAR(80), quantity INT,
  price NUMERIC(12,2), due DATE, changed TIMESTAMP, paid BOOLEAN)`
)

// measureMerge reports on the way from a file to a server that discards the COPY data.
func (b *bench) measureMerge(ctx context.Context, r *report) error {
	gauge := &peakGauge{}
	server, err := sim.Start(sim.Options{Manual: true, DiscardCopy: true, LogSQL: gauge})
	if err != nil {
		return err
	}
	defer server.Close()
	if err := execSQL(ctx, server.DSN(), ordersSQL); err != nil {
		return err
	}
	path := filepath.Join(b.scratch, "orders.csv")
	defer os.Remove(path)
	for _, rows := range []int{b.fileRows / 10, b.fileRows} {
		log.Printf("merging %s rows", count(rows))
		if err := writeOrders(path, rows, b.seed); err != nil {
			return err
		}
		var ours, bare []time.Duration
		var peak int64
		for range mergeRuns {
			took, err := readBare(path)
			if err != nil {
				return err
			}
			bare = append(bare, took)
			if took, err = b.mergeFile(ctx, server.DSN(), path, rows, gauge); err != nil {
				return err
			}
			if gauge.err != nil {
				return gauge.err
			}
			ours, peak = append(ours, took), max(peak, gauge.peak)
		}
		r.add("`vtm merge --file`, "+count(rows)+" rows", "Half the pace of `encoding/csv`", median(ours) <= 2*median(bare),
			"%.2f of it: %s against %s", ratio(median(bare), median(ours)), duration(median(ours)), duration(median(bare)))
		r.add("Its peak memory", "100 MB", peak <= 100e6, "%s", megabytes(peak))
	}
	return nil
}

// mergeFile times the command from its start to its exit. It ends when vtm
// finds that the server kept none of the rows, and its message says how many it sent.
func (b *bench) mergeFile(ctx context.Context, dsn, path string, rows int, gauge *peakGauge) (time.Duration, error) {
	var out bytes.Buffer
	cmd := b.command(ctx, dsn, b.vtm, "merge", "orders", "--file", path, "--execute")
	cmd.Stdout, cmd.Stderr = &out, &out
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	gauge.follow(cmd.Process.Pid)
	err := cmd.Wait()
	took := time.Since(start)
	gauge.follow(0)
	if !bytes.Contains(out.Bytes(), fmt.Appendf(nil, "staged 0 of the file's %d rows", rows)) {
		return 0, errors.Join(err, fmt.Errorf("vtm merge did not send the whole file:\n%s", &out))
	}
	return took, nil
}

// peakGauge takes the place of the simulator's log, to read a client's peak
// memory while the client waits for an answer and so is sure to be alive.
type peakGauge struct {
	mu   sync.Mutex
	pid  int
	peak int64
	err  error
}

func (g *peakGauge) follow(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pid = pid
}

func (g *peakGauge) Write(statement []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.pid != 0 {
		var u usage
		u, g.err = usageOf(g.pid)
		g.peak = u.peak
	}
	return len(statement), nil
}

func execSQL(ctx context.Context, dsn, sql string) error {
	config, err := vertica.ParseDSN(dsn)
	if err != nil {
		return err
	}
	conn, err := vertica.Connect(ctx, config, vertica.Options{Write: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Exec(ctx, sql)
	return err
}

func writeOrders(path string, rows int, seed uint64) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(seed, 0))
	notes := []string{"", "leave at the door", "second delivery attempt", `"fragile, keep upright"`, "Größe geändert"}
	fmt.Fprintln(out, "id,sku,note,quantity,price,due,changed,paid")
	for id := range rows {
		at := time.Unix(1_700_000_000+random.Int64N(1e8), 0).UTC().Format(time.DateTime)
		fmt.Fprintf(out, "%d,SKU-%06d,%s,%d,%d.%02d,%s,%s,%t\n", id, random.IntN(1e6), notes[random.IntN(len(notes))],
			random.IntN(100), random.IntN(5000), random.IntN(100), at[:len(time.DateOnly)], at, id%3 == 0)
	}
	// Without the sync, the kernel would write the file out during the measurement.
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

// readBare times encoding/csv at its fastest: it reuses the record, and looks at no field.
func readBare(path string) (time.Duration, error) {
	start := time.Now()
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	records := csv.NewReader(file)
	records.ReuseRecord = true
	for {
		if _, err := records.Read(); errors.Is(err, io.EOF) {
			return time.Since(start), nil
		} else if err != nil {
			return 0, err
		}
	}
}
