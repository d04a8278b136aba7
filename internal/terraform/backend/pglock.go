package backend

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/lib/pq"

	"tftriage/internal/model"
)

// pgHolder finds the session that holds a workspace's lock. The backend takes an
// advisory lock on the ID of the workspace's row, or on a negative key while a
// workspace has no row yet. A standby does not see the primary's locks.
const pgHolder = `
SELECT pg_is_in_recovery(), holder.pid, a.usename, host(a.client_addr), a.backend_start
FROM (
  SELECT min(pid) AS pid
  FROM pg_locks, LATERAL (SELECT classid::bigint << 32 | objid::bigint AS key) AS advisory
  WHERE locktype = 'advisory' AND objsubid = 1 AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND (key < 0 OR key IN (SELECT id FROM %s.%s WHERE name = $1))
) AS holder LEFT JOIN pg_stat_activity AS a USING (pid)`

// pgLock reads the pg backend's lock without taking it. The backend keeps no
// record of a lock, so the holder's session stands in: its process ID is the lock's ID.
func (t Target) pgLock(ctx context.Context) (model.Value, error) {
	connector, err := pq.NewConnector(cmp.Or(t.Settings["conn_str"], t.Env.Get("PG_CONN_STR")))
	if err != nil {
		// The driver's message can quote the password.
		return "", errors.New("the backend's conn_str cannot be parsed")
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return "", err
	}
	defer func() { _ = tx.Rollback() }()

	var (
		standby    bool
		pid        sql.Null[int]
		user, host sql.Null[string]
		since      sql.Null[time.Time]
	)
	query := fmt.Sprintf(pgHolder,
		pq.QuoteIdentifier(cmp.Or(t.Settings["schema_name"], t.Env.Get("PG_SCHEMA_NAME"), "terraform_remote_state")),
		pq.QuoteIdentifier(cmp.Or(t.Settings["table_name"], "states")))
	switch err := tx.QueryRowContext(ctx, query, t.Workspace).Scan(&standby, &pid, &user, &host, &since); {
	case err != nil:
		return "", err
	case standby:
		return "", errors.New("the server is a standby, which cannot see the primary's locks")
	case !pid.Valid:
		return lockFree, nil
	}
	info, err := json.Marshal(struct {
		ID, Who string
		Created time.Time `json:",omitzero"`
	}{strconv.Itoa(pid.V), user.V + "@" + cmp.Or(host.V, "the database"), since.V.UTC()})
	return model.Value(info), err
}
