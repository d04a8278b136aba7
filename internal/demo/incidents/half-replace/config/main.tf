resource "azurerm_resource_group" "main" {
  name     = "rg-invoices-prod"
  location = "westeurope"
}
