// Package demo embeds the recorded incidents, for `tftriage demo` and for tests.
//
// Their plans, states and logs come from real Terraform and the real azurerm provider; every
// answer of Azure's in them is the stand-in's. "make record" regenerates them.
package demo

import "embed"

// Incidents holds one case folder at incidents/NAME for each incident, with its answer in truth.json.
//
//go:embed all:incidents
var Incidents embed.FS
