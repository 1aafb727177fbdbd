package bench

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// A cost is CPU time, by who spent it, and bytes of write-ahead log. The callers' time includes the simulator's.
type cost struct {
	replica, postgres, callers time.Duration
	wal                        int64
}

// each shares out what was spent since an earlier reading.
func (c cost) each(since cost, times int64) cost {
	n := time.Duration(times)
	return cost{(c.replica - since.replica) / n, (c.postgres - since.postgres) / n, (c.callers - since.callers) / n, (c.wal - since.wal) / times}
}

func (c cost) String() string {
	if c == (cost{}) {
		return ""
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return fmt.Sprintf("replica %.2f ms, Postgres %.2f, callers %.2f; %.1f KB of log", ms(c.replica), ms(c.postgres), ms(c.callers), float64(c.wal)/1000)
}

// spent returns the CPU time used so far. Like all of this file, it needs Linux.
func (r *rig) spent(p *replica) cost {
	c := cost{replica: cpuOf(p.process.Process.Pid), callers: cpuOf(os.Getpid())}
	var backend int
	r.must(r.db.QueryRow(r.Context(), `SELECT pg_backend_pid(), (pg_current_wal_insert_lsn() - '0/0')::bigint`).Scan(&backend, &c.wal))
	postmaster := atoi(status(backend)[1])
	c.postgres = cpuOf(postmaster)
	for child := range strings.FieldsSeq(proc(postmaster, fmt.Sprintf("task/%d/children", postmaster))) {
		c.postgres += cpuOf(atoi(child))
	}
	return c
}

// countStatements starts counting, if -statements is set. Its result prints the counts for one of n operations.
func (r *rig) countStatements(ctx context.Context) func(name string, n int64) {
	if !*statements {
		return func(string, int64) {}
	}
	_, err := r.db.Exec(ctx, `SELECT pg_stat_statements_reset()`)
	r.must(err)
	return func(name string, n int64) {
		var calls, planning, ms, total float64
		var sql string
		rows, _ := r.db.Query(ctx, `SELECT calls::float / $1, total_plan_time / $1, total_exec_time / $1, regexp_replace(query, '--[^\n]*|\s+', ' ', 'g')
			FROM pg_stat_statements WHERE query !~* '^(begin|commit|rollback)' ORDER BY calls DESC`, n)
		_, err := pgx.ForEachRow(rows, []any{&calls, &planning, &ms, &sql}, func() error {
			if total += calls; calls >= 0.01 {
				fmt.Printf("%5.2f times, %.3f ms to plan, %.3f to run: %.100s\n", calls, planning, ms, sql)
			}
			return nil
		})
		r.must(err)
		fmt.Printf("%s: %.1f statements each, besides BEGIN and COMMIT\n", name, total)
	}
}

// cpuOf counts a process and those of its children that have ended.
func cpuOf(pid int) (cpu time.Duration) {
	if fields := status(pid); len(fields) > 15 {
		for _, hundredths := range fields[11:15] {
			cpu += time.Duration(atoi(hundredths)) * 10 * time.Millisecond
		}
	}
	return cpu
}

// status returns the fields that follow a process's name in its stat file.
func status(pid int) []string {
	_, fields, _ := strings.Cut(proc(pid, "stat"), ") ")
	return strings.Fields(fields)
}

func (r *rig) peakMB(p *replica) float64 {
	return float64(atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(proc(p.process.Process.Pid, "status"))[1])) / 1024
}

// proc returns nothing for a process that has just ended.
func proc(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

func atoi(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
