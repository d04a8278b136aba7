resource "azurerm_resource_group" "main" {
  name     = "rg-telemetry-prod"
  location = "northeurope"
}

resource "azurerm_user_assigned_identity" "collector" {
  name                = "id-collector"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
}

resource "azurerm_role_assignment" "collector" {
  scope                = azurerm_resource_group.main.id
  role_definition_name = "Monitoring Reader"
  principal_id         = azurerm_user_assigned_identity.collector.principal_id
}

resource "azurerm_virtual_network" "main" {
  name                = "vnet-telemetry"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  address_space       = ["10.42.0.0/16"]

  depends_on = [azurerm_role_assignment.collector]
}

resource "azurerm_subnet" "ingest" {
  name                 = "snet-ingest"
  resource_group_name  = azurerm_resource_group.main.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.42.1.0/24"]
}

resource "azurerm_public_ip" "ingest" {
  name                = "pip-telemetry-ingest"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"

  depends_on = [azurerm_subnet.ingest]
}

resource "azurerm_managed_disk" "buffer" {
  name                 = "disk-telemetry-buffer"
  location             = azurerm_resource_group.main.location
  resource_group_name  = azurerm_resource_group.main.name
  storage_account_type = "Premium_LRS"
  create_option        = "Empty"
  disk_size_gb         = 64

  depends_on = [azurerm_public_ip.ingest]
}
