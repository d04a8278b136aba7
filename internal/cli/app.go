// Package cli holds the commands. They parse flags and print results; they decide nothing.
package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/term"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/text"
	"tftriage/internal/ci"
)

// App is the process that the commands run in.
type App struct {
	In       io.Reader
	Out, Err io.Writer
	// Env holds the environment as KEY=value.
	Env     []string
	Now     func() time.Time
	Version string

	// lineToErase is true while the terminal shows a line of progress that the next note overwrites.
	lineToErase bool
}

func (a *App) getenv(key string) string { return environ.Env(a.Env).Get(key) }

// terminal returns the descriptor of a stream that is a terminal.
func terminal(stream any) (fd int, ok bool) {
	if w, ok := stream.(io.Writer); ok {
		stream = ci.Raw(w)
	}
	f, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(f.Fd()), term.IsTerminal(int(f.Fd()))
}

// interactive reports whether a person is at a terminal that can show the TUI.
func (a *App) interactive() bool {
	_, in := terminal(a.In)
	_, out := terminal(a.Out)
	return in && out && a.getenv("TERM") != "dumb"
}

// colour reports whether standard output takes colour.
func (a *App) colour() bool {
	_, out := terminal(a.Out)
	return out && a.getenv("NO_COLOR") == "" && a.getenv("TERM") != "dumb"
}

// width returns the columns of standard output, or 0 where lines may be any length.
func (a *App) width() int {
	if fd, ok := terminal(a.Out); ok {
		if w, _, err := term.GetSize(fd); err == nil && w > 0 {
			return w
		}
	}
	w, _ := strconv.Atoi(a.getenv("COLUMNS"))
	return max(w, 0)
}

// printJSON writes a result to standard output.
func (a *App) printJSON(result any) error {
	enc := json.NewEncoder(a.Out)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(result)
}

// notef writes one line of progress or warning to standard error.
func (a *App) notef(format string, args ...any) {
	if a.lineToErase {
		a.lineToErase = false
		fmt.Fprint(a.Err, "\x1b[K")
	}
	fmt.Fprintln(a.Err, text.Line(fmt.Sprintf(format, args...)))
}
