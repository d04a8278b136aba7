resource "azurerm_managed_disk" "archive" {
  name                 = "disk-invoices-archive"
  location             = azurerm_resource_group.main.location
  resource_group_name  = azurerm_resource_group.main.name
  storage_account_type = "Premium_LRS"
  create_option        = "Empty"
  disk_size_gb         = 512
  zone                 = "1"
}

resource "azurerm_network_security_group" "archive" {
  name                = "nsg-archive"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  tags                = { release = "2026.12" }
}
