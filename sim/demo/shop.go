package demo

import (
	"context"
	"fmt"

	"github.com/vtm/vtm/journal"
)

// containerLimit is a quarter of Vertica's default, so that pushback nears in seconds.
const containerLimit = 256

// shopSQL builds a small warehouse. shop.digits multiplies out to row numbers.
var shopSQL = []string{
	fmt.Sprintf("SELECT SET_CONFIG_PARAMETER('ContainersPerProjectionLimit', %d)", containerLimit),
	"CREATE SCHEMA shop",
	"CREATE SCHEMA web",
	"CREATE TABLE shop.digits (d INT) UNSEGMENTED ALL NODES",
	"INSERT INTO shop.digits SELECT 0 UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 " +
		"UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9",
	"CREATE VIEW shop.numbers AS SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS n " +
		"FROM shop.digits a, shop.digits b, shop.digits c, shop.digits e, shop.digits f",

	"CREATE TABLE shop.stores (id INT PRIMARY KEY, city VARCHAR(40)) UNSEGMENTED ALL NODES",
	"INSERT INTO shop.stores SELECT n, 'City ' || n FROM shop.numbers WHERE n < 400",
	"CREATE TABLE shop.customers (id INT PRIMARY KEY, name VARCHAR(80), store_id INT, points INT) SEGMENTED BY HASH(id) ALL NODES",
	"INSERT INTO shop.customers SELECT n, 'Customer ' || n, n % 400, 0 FROM shop.numbers WHERE n < 20000",
	"CREATE TABLE shop.price (sku INT PRIMARY KEY, name VARCHAR(120), cents INT, stock INT) SEGMENTED BY HASH(sku) ALL NODES",
	"INSERT INTO shop.price SELECT n, 'Article ' || n, 100 + n % 900, n % 50 FROM shop.numbers WHERE n < 30000",
	"CREATE TABLE shop.orders (id INT PRIMARY KEY, month INT NOT NULL, customer_id INT, cents INT, revision INT) " +
		"SEGMENTED BY HASH(id) ALL NODES PARTITION BY month",
	"INSERT INTO shop.orders SELECT n, 1 + n % 12, n % 20000, 500 + n % 7000, 0 FROM shop.numbers WHERE n < 60000",
	"CREATE TABLE web.accounts (id INT PRIMARY KEY, name VARCHAR(80)) SEGMENTED BY HASH(id) ALL NODES",
	"INSERT INTO web.accounts SELECT n, 'Account ' || n FROM shop.numbers WHERE n < 20000",
	"CREATE TABLE web.clicks (id INT, page VARCHAR(200)) SEGMENTED BY HASH(id) ALL NODES",
	"CREATE TABLE web.visits (id INT, referrer VARCHAR(200)) SEGMENTED BY HASH(id) ALL NODES",
}

func (s *story) prepare(ctx context.Context) error {
	caps, err := s.conn.Capabilities(ctx)
	if err != nil {
		return err
	}
	if s.hasWOS = caps.HasWOS(); s.hasWOS {
		s.direct = "/*+DIRECT*/ "
	}
	if err := s.exec(ctx, shopSQL...); err != nil {
		return err
	}
	s.database.RunTupleMover()
	s.database.AdvanceAHM()
	return journal.Journal{}.Create(ctx, s.conn)
}

// exec runs statements as the shop's applications would, and commits each.
func (s *story) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		for _, step := range []string{sql, "COMMIT"} {
			if _, err := s.conn.Exec(ctx, step); err != nil {
				return fmt.Errorf("%s: %w", step, err)
			}
		}
	}
	return nil
}

// trickle makes many small loads, each of which leaves a container on each node.
func (s *story) trickle(ctx context.Context, table, hint string, loads int) error {
	for range loads {
		s.loads++
		err := s.exec(ctx, fmt.Sprintf("INSERT %sINTO %s SELECT %d + 10 * a.d + b.d, '/article/' || (a.d * b.d) FROM shop.digits a, shop.digits b WHERE a.d <= %d",
			hint, table, 100*s.loads, 1+s.loads%7))
		if err != nil {
			return err
		}
	}
	return nil
}
