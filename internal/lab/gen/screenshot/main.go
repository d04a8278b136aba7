// Command screenshot runs a program in a terminal emulator, presses keys, and
// writes what is then on the screen as SVG.
//
//	go run ./internal/lab/gen/screenshot -o docs/img/session.svg -wait 'Do this next' -- bin/tftriage demo
package main

import (
	"errors"
	"flag"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

type options struct {
	out, keys, wait string
	columns, rows   int
	light           bool
	command         []string
}

func main() {
	var opts options
	flag.StringVar(&opts.out, "o", "screenshot.svg", "the `file` to write")
	flag.StringVar(&opts.wait, "wait", "", "`text` that shows that the program is ready")
	flag.StringVar(&opts.keys, "keys", "", "the keys to press then, between spaces")
	flag.IntVar(&opts.columns, "columns", 100, "the terminal's width")
	flag.IntVar(&opts.rows, "rows", 30, "the terminal's height")
	flag.BoolVar(&opts.light, "light", false, "a light terminal")
	flag.Parse()
	opts.command = flag.Args()
	if err := run(opts); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

// terminal is an emulator that the program writes to while it is looked at.
type terminal struct {
	mu      sync.Mutex
	screen  *vt.Emulator
	written time.Time
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.written = time.Now()
	return t.screen.Write(p)
}

// settle waits until the screen shows text and has stopped changing.
func (t *terminal) settle(text string) error {
	const still = 500 * time.Millisecond
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		time.Sleep(still)
		t.mu.Lock()
		ready := time.Since(t.written) >= still && strings.Contains(t.screen.String(), text)
		t.mu.Unlock()
		if ready {
			return nil
		}
	}
	return fmt.Errorf("the screen did not settle on %q", text)
}

func run(opts options) error {
	if len(opts.command) == 0 {
		return errors.New("name the program to run, after --")
	}
	term := &terminal{screen: vt.NewEmulator(opts.columns, opts.rows)}
	ink, paper := color.Color(color.RGBA{0xe6, 0xe6, 0xe6, 0xff}), color.Color(color.RGBA{0x16, 0x18, 0x1d, 0xff})
	if opts.light {
		ink, paper = paper, color.White
	}
	term.screen.SetDefaultForegroundColor(ink)
	term.screen.SetDefaultBackgroundColor(paper)
	term.screen.SetForegroundColor(ink)
	term.screen.SetBackgroundColor(paper)

	cmd := exec.Command(opts.command[0], opts.command[1:]...)
	cmd.Env = append(os.Environ(), "TERM=xterm-256color", "NO_COLOR=", "TMUX=")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(opts.columns), Rows: uint16(opts.rows)})
	if err != nil {
		return err
	}
	defer func() {
		_, _ = tty.WriteString("\x03")
		_ = cmd.Wait()
		_ = tty.Close()
	}()
	go func() { _, _ = io.Copy(term, tty) }()
	// The emulator answers the program's questions, such as its background colour.
	go func() { _, _ = io.Copy(tty, term.screen) }()

	if err := term.settle(opts.wait); err != nil {
		return err
	}
	named := strings.NewReplacer("enter", "\r", "space", " ", "down", "\x1b[B")
	for key := range strings.FieldsSeq(opts.keys) {
		if _, err := tty.WriteString(named.Replace(key)); err != nil {
			return err
		}
	}
	if err := term.settle(""); err != nil {
		return err
	}
	term.mu.Lock()
	defer term.mu.Unlock()
	return os.WriteFile(opts.out, []byte(svg(term.screen, ink, paper)), 0o644)
}
