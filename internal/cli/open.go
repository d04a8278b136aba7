package cli

import "tftriage/internal/incident"

// open opens the case that the user named.
func (a *App) open(name string) (*incident.Incident, error) {
	return incident.Open(name, incident.OpenOptions{Env: a.Env})
}
