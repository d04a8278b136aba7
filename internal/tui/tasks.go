package tui

import (
	"context"
	"fmt"
	"sync"

	tea "charm.land/bubbletea/v2"
)

// result is what a task hands back: a change to make on the drawing goroutine.
type result func() tea.Cmd

// crash carries a task's panic to the drawing goroutine, where Bubble Tea
// restores the terminal before it reports one.
func crash(cause any) result {
	return func() tea.Cmd { panic(fmt.Sprint(cause)) }
}

// tasks runs the session's slow work. A task starts at once, and not when
// Bubble Tea gets to its command, so that quitting cannot drop a write.
type tasks struct {
	ctx    context.Context
	cancel context.CancelFunc
	group  sync.WaitGroup
	// last closes when the newest queued task has ended.
	last chan struct{}
}

func newTasks(ctx context.Context) *tasks {
	t := &tasks{last: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(ctx)
	close(t.last)
	return t
}

// start runs work beside every other task.
func (t *tasks) start(work func() result) tea.Cmd {
	done := make(chan result, 1)
	t.group.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- crash(cause)
			}
		}()
		done <- work()
	})
	return func() tea.Msg { return <-done }
}

// queue runs work after the tasks that were queued before it.
func (t *tasks) queue(work func() result) tea.Cmd {
	before, mine := t.last, make(chan struct{})
	t.last = mine
	return t.start(func() result {
		defer close(mine)
		<-before
		return work()
	})
}

func (t *tasks) stop() {
	t.cancel()
	t.group.Wait()
}
