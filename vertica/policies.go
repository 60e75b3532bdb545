package vertica

import (
	"context"
	"fmt"
	"strings"
)

// Policy is an access policy that is enabled.
type Policy struct {
	Column string // that it masks; empty if it hides rows
	// Trusted lets an account write to a table that it sees through the policy. Otherwise the server refuses that.
	Trusted bool
}

// Policies returns the table's access policies, as far as this account sees them. readable is false if it may not
// look at all.
func (c *Conn) Policies(ctx context.Context, table Table) (policies []Policy, readable bool, err error) {
	caps, err := c.Capabilities(ctx)
	if err != nil || !caps.HasTable("v_catalog.access_policy") {
		return nil, false, err
	}
	trusted := "FALSE"
	if caps.HasColumn("v_catalog.access_policy", "trust_grants") {
		trusted = "trust_grants"
	}
	// How table_name spells an odd name is not documented, so quotes are left out of the comparison.
	want := strings.ReplaceAll(table.Schema+"."+table.Name, `"`, "")
	err = c.Query(ctx, "SELECT /*+LABEL(vtm_policies)*/ table_name, is_policy_enabled, policy_type, column_name, "+trusted+
		" FROM v_catalog.access_policy", func(r *Row) error {
		var name, enabled, kind string
		var p Policy
		err := r.Scan(&name, &enabled, &kind, &p.Column, &p.Trusted)
		if strings.HasPrefix(strings.ToLower(kind), "row") {
			p.Column = ""
		}
		// The manual calls is_policy_enabled a BOOLEAN, and prints it as Enabled.
		if SameName(strings.ReplaceAll(name, `"`, ""), want) && !HasName([]string{"disabled", "f", "false"}, enabled) {
			policies = append(policies, p)
		}
		return err
	})
	switch {
	case IsPermissionDenied(err):
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("reading access policies: %w", err)
	}
	return policies, true, nil
}
