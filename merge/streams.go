package merge

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/vertica"
)

// A temporary table is seen by one session only, so parallel streams load an ordinary one. Its name ends in
// the attempt's id, as does the client label of the attempt's sessions, and its first column has its name.
const stagingPrefix = "vtm_stage_"

var stagingName = regexp.MustCompile(`^` + stagingPrefix + `[0-9a-f]{16}$`)

// nameStagingTable makes the ordinary table the raw one.
func (u *upsert) nameStagingTable() vertica.Table {
	table := u.target.Sibling(stagingPrefix + u.entry.Attempt)
	if u.src.StagingSchema != "" {
		table = vertica.Table{Schema: u.src.StagingSchema, Name: table.Name}
	}
	u.sql.raw, u.sql.line.Name = table.SQL(), table.Name
	return table
}

func (u *upsert) loadStreams(ctx context.Context, file *sharedFile) error {
	if _, err := u.conn.Exec(ctx, "CREATE TABLE "+u.sql.raw+" "+definition(u.sql.staged(), u.sql.key, "")); err != nil {
		return blame("creating the staging table for --streams (--staging-schema puts it in another schema)", err)
	}
	cluster, err := storage.ReadCluster(ctx, u.conn)
	if err != nil {
		return err
	}
	hosts := streamHosts(cluster.Nodes, u.conn.Addr(), u.src.Streams)
	conns, unreachable := make([]*vertica.Conn, len(hosts)), make([]error, len(hosts))
	defer func() {
		for _, conn := range conns {
			if conn != nil {
				conn.Close()
			}
		}
	}()
	var logins errgroup.Group
	for i, host := range hosts {
		logins.Go(func() (err error) {
			// A node's own address may be on a private network.
			if conns[i], unreachable[i] = u.connect(ctx, host); unreachable[i] != nil {
				conns[i], err = u.connect(ctx, u.conn.Addr())
			}
			return err
		})
	}
	if err := logins.Wait(); err != nil {
		return err
	}
	for i, err := range unreachable {
		if err != nil {
			u.warn("stream %d goes to %s instead: %v", i+1, u.conn.Addr(), err)
		}
	}

	loads, ctx := errgroup.WithContext(ctx)
	for _, conn := range conns {
		loads.Go(func() error {
			if err := u.load(ctx, conn, file); err != nil {
				return err
			}
			_, err := conn.Exec(ctx, "COMMIT")
			return err
		})
	}
	return loads.Wait()
}

// streamHosts spreads n streams over the nodes that are up. The catalog has no client ports, so all are taken
// to listen on that of current, the address in use.
func streamHosts(nodes []storage.Node, current string, n int) []string {
	_, port, _ := net.SplitHostPort(current)
	var up []string
	for _, node := range nodes {
		if address := cmp.Or(node.ExportAddress, node.Address); node.Up() && address != "" {
			up = append(up, net.JoinHostPort(address, port))
		}
	}
	if len(up) < 2 {
		up = []string{current}
	}
	return slices.Repeat(up, n)[:n]
}

// certificateName is the name to expect from another node than the current one. All nodes serve one certificate,
// which has the name in use and seldom their addresses. A loopback name is no certificate's.
func certificateName(current, node string) string {
	name, _, _ := net.SplitHostPort(current)
	if node == current || strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback() {
		return ""
	}
	return name
}

// dropStagingTable runs whatever became of the run, on a new connection if it must.
func (u *upsert) dropStagingTable(ctx context.Context, table vertica.Table) {
	ctx, cancel := withGrace(ctx, tidyLimit)
	defer cancel()
	drop := func(conn *vertica.Conn) error {
		_, err := conn.Exec(ctx, "DROP TABLE IF EXISTS "+table.SQL()+" CASCADE")
		return err
	}
	err := drop(u.conn)
	if err != nil && u.conn.Broken() {
		var conn *vertica.Conn
		if conn, err = u.connect(ctx, ""); err == nil {
			defer conn.Close()
			err = drop(conn)
		}
	}
	if err != nil {
		u.warn("the staging table %s may be left, for this account's next merge to drop: %v", table, err)
	}
}

// sweep drops the staging tables of this account's killed runs. Its failure is no reason to stop the merge.
func (u *upsert) sweep(ctx context.Context) {
	tables, err := u.abandoned(ctx)
	if err != nil && !u.conn.Broken() {
		u.warn("could not look for staging tables that killed runs left: %v", err)
	}
	for _, table := range tables {
		if _, err := u.conn.Exec(ctx, "DROP TABLE IF EXISTS "+table.SQL()+" CASCADE"); err != nil {
			u.warn("could not drop %s, which a killed run left: %v", table, err)
		} else {
			u.opt.Notify(fmt.Sprintf("dropped %s, which a killed run left", table))
		}
	}
}

// abandoned returns the tables that are provably vtm's and whose run has no session. A copy that a user made
// or renamed has a name that its first column lacks. Sessions are read last, as a run logs in before it creates.
func (u *upsert) abandoned(ctx context.Context) ([]vertica.Table, error) {
	var tables []vertica.Table
	err := u.conn.Query(ctx, `SELECT /*+LABEL(vtm_sweep)*/ table_id, table_schema, table_name FROM v_catalog.tables
WHERE table_name LIKE '`+stagingPrefix+`%' AND owner_name = CURRENT_USER() AND NOT is_temp_table`, func(r *vertica.Row) error {
		var id int64
		var schema, name string
		if err := r.Scan(&id, &schema, &name); err != nil || !stagingName.MatchString(name) {
			return err
		}
		cs, err := u.conn.ColumnsOf(ctx, vertica.Table{ID: id})
		if err != nil || cs[0].Name != name {
			return err
		}
		table, err := u.conn.Qualify(ctx, schema, name)
		tables = append(tables, table)
		return err
	})
	if err != nil || len(tables) == 0 {
		return nil, err
	}
	live := map[string]bool{}
	err = u.conn.Query(ctx, "SELECT /*+LABEL(vtm_sweep)*/ client_label FROM v_monitor.sessions WHERE client_label LIKE 'vtm merge %'", func(r *vertica.Row) error {
		var label string
		err := r.Scan(&label)
		live[strings.TrimPrefix(label, "vtm merge ")] = true
		return err
	})
	if err != nil {
		return nil, err
	}
	if !live[u.entry.Attempt] {
		return nil, fmt.Errorf("v_monitor.sessions does not show this session, so it cannot show that the run of %s has ended", tables[0])
	}
	return slices.DeleteFunc(tables, func(t vertica.Table) bool { return live[strings.TrimPrefix(t.Name, stagingPrefix)] }), nil
}
