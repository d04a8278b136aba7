resource "azurerm_resource_group" "main" {
  name     = "rg-receipts-prod"
  location = "westeurope"
}
