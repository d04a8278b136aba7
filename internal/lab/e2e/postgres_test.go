//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/standin"
	"tftriage/internal/model"
)

func TestPostgresBackend(t *testing.T) {
	t.Parallel()
	connection, query := startPostgres(t)
	s := newStack(t, rig.Spec{Env: []string{"PG_CONN_STR=" + connection}, Files: map[string]string{
		"main.tf":     stackNetwork + `resource "terraform_data" "recorded" {}`,
		"versions.tf": rig.Versions(rig.Current(), "  backend \"pg\" {}\n"),
	}})
	must(t, s.Terraform("workspace", "new", "other").Err())
	must(t, s.Terraform("workspace", "new", "prod").Err())
	s.orphan()
	// xmin changes with any write to a row, even of the same bytes.
	const rows = "select name, xmin from terraform_remote_state.states order by name"
	before := query(rows)

	c, r := s.wantImport("terraform")
	if len(c.State.Objects) != 1 || c.Lock == nil || c.Lock.Held || r.d.Gates[0].Status != model.Pass {
		t.Errorf("state %+v, lock %+v, gate %+v", c.State, c.Lock, r.d.Gates[0])
	}
	if typo := s.collected("--workspace", "typo", "--quick"); typo.State != nil || !strings.Contains(fmt.Sprint(typo.Gaps), "prod") {
		t.Errorf("an unknown workspace should be refused, naming the others: %+v", typo.Gaps)
	}
	if after := query(rows); after != before {
		t.Errorf("the database changed from\n%sto\n%s", before, after)
	}

	// An apply that waits for its approval holds the lock.
	prompt, silence, err := os.Pipe()
	must(t, err)
	defer silence.Close()
	defer prompt.Close()
	apply := s.Command(standin.Pipeline, "terraform", "apply", "-input=true")
	apply.Stdin = prompt
	waiting := s.Launch(apply)
	for deadline := time.Now().Add(5 * time.Minute); query(advisoryLocks) != "1\n"; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the apply took no lock")
		}
	}
	if other := s.collected("--workspace", "other", "--quick"); other.Lock == nil || other.Lock.Held {
		t.Errorf("another workspace's lock is free: %+v", other.Lock)
	}
	held, _ := s.diagnose(s.collected().Name)
	if held.Verdict != model.VerdictEscalate || !strings.Contains(held.Reasons[0], "terraform@127.0.0.1") {
		t.Errorf("a later session's lock is someone else's: %s %q", held.Headline, held.Reasons)
	}

	// Once its job is stated to be dead, the steps end that session, and recover.
	must(t, s.Tftriage("attest", held.Case, "job-dead", "--reason", "it waits for an answer that will not come").Err())
	r.d, _ = s.diagnose(held.Case)
	r.dir = held.Case
	r.followSteps()
	waiting.Kill()
}

const advisoryLocks = "select count(*) from pg_locks where locktype = 'advisory'"

// startPostgres starts a server on a loopback port, for this test alone.
func startPostgres(t *testing.T) (connection string, query func(sql string) string) {
	t.Helper()
	var bin string
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		bin = filepath.Dir(debian[len(debian)-1])
	} else {
		bin = filepath.Dir(tool(t, "initdb"))
	}
	dir, err := os.MkdirTemp("", "tftriage-pg-") // t.TempDir is closed to other users
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	owner := &syscall.SysProcAttr{}
	if os.Getuid() == 0 { // PostgreSQL does not run as root
		nobody, err := user.Lookup("nobody")
		must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		must(t, os.Chown(dir, uid, gid))
		owner.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	run := func(program string, args ...string) string {
		cmd := exec.Command(filepath.Join(bin, program), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"PGDATA=" + filepath.Join(dir, "data")}, owner
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	port := free.Addr().(*net.TCPAddr).Port
	run("initdb", "--auth=trust", "--username=terraform", "--no-sync")
	must(t, free.Close())
	run("pg_ctl", "start", "--wait", "--timeout=300", "--log=server.log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k %s -F", port, dir))
	t.Cleanup(func() { run("pg_ctl", "stop", "--mode=immediate") })
	connection = fmt.Sprintf("postgres://terraform@127.0.0.1:%d/postgres?sslmode=disable", port)
	return connection, func(sql string) string { return run("psql", "--no-psqlrc", "-At", "-c", sql, connection) }
}
