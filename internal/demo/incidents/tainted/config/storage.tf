resource "azurerm_storage_account" "scans" {
  name                     = "streceiptscans"
  location                 = azurerm_resource_group.main.location
  resource_group_name      = azurerm_resource_group.main.name
  account_tier             = "Standard"
  account_replication_type = "ZRS"
}

resource "azurerm_storage_container" "inbox" {
  name               = "inbox"
  storage_account_id = azurerm_storage_account.scans.id
}
