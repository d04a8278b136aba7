package cli

import "tftriage/internal/report"

// style says how text is laid out on standard output.
func (a *App) style(verbose bool) report.Style {
	return report.Style{Width: a.width(), Colour: a.colour(), Verbose: verbose, Now: a.Now()}
}
