resource "azurerm_resource_group" "main" {
  name     = "rg-tracking-prod"
  location = "westeurope"
}
