resource "azurerm_resource_group" "main" {
  name     = "rg-routing-prod"
  location = "westeurope"
}
