// Package e2e holds the tests that run real Terraform, the real azurerm provider and the built
// tftriage against the stand-in. They carry the build tag e2e; .ci/install-tools installs their tools.
package e2e
