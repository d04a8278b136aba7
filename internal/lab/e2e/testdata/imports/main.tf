# A constructed stack of many resource types, with chains of parents, composite IDs and a generated name.

locals {
  group    = "rg-imports"
  location = "westeurope"
}

data "azurerm_client_config" "current" {}

resource "azurerm_virtual_network" "main" {
  name                = "vnet"
  location            = local.location
  resource_group_name = local.group
  address_space       = ["10.1.0.0/16"]
  tags                = { owner = "platform" }
}

resource "azurerm_subnet" "app" {
  for_each             = { "a \"quoted\".key $${é}" = 1 }
  name                 = "snet-${each.value}"
  resource_group_name  = local.group
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.1.1.0/24"]
}

resource "azurerm_network_security_group" "main" {
  name                = "nsg"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_network_security_rule" "https" {
  name                        = "https"
  resource_group_name         = local.group
  network_security_group_name = azurerm_network_security_group.main.name
  priority                    = 100
  direction                   = "Inbound"
  access                      = "Allow"
  protocol                    = "Tcp"
  source_port_range           = "*"
  destination_port_range      = "443"
  source_address_prefix       = "*"
  destination_address_prefix  = "*"
}

resource "azurerm_subnet_network_security_group_association" "app" {
  for_each                  = azurerm_subnet.app
  subnet_id                 = each.value.id
  network_security_group_id = azurerm_network_security_group.main.id
}

resource "azurerm_route_table" "main" {
  name                = "rt"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_route" "out" {
  name                = "out"
  resource_group_name = local.group
  route_table_name    = azurerm_route_table.main.name
  address_prefix      = "0.0.0.0/0"
  next_hop_type       = "Internet"
}

resource "azurerm_subnet_route_table_association" "app" {
  for_each       = azurerm_subnet.app
  subnet_id      = azurerm_subnet.app[each.key].id
  route_table_id = azurerm_route_table.main.id
}

resource "azurerm_public_ip" "out" {
  count               = 2
  name                = "pip-${count.index}"
  location            = local.location
  resource_group_name = local.group
  allocation_method   = "Static"
}

resource "azurerm_nat_gateway" "main" {
  name                = "nat"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_nat_gateway_public_ip_association" "out" {
  nat_gateway_id       = azurerm_nat_gateway.main.id
  public_ip_address_id = azurerm_public_ip.out[0].id
}

resource "azurerm_application_security_group" "main" {
  name                = "asg"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_network_interface" "main" {
  name                = "nic"
  location            = local.location
  resource_group_name = local.group

  ip_configuration {
    name                          = "primary"
    subnet_id                     = one(values(azurerm_subnet.app)).id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_network_interface_security_group_association" "main" {
  network_interface_id      = azurerm_network_interface.main.id
  network_security_group_id = azurerm_network_security_group.main.id
}

resource "azurerm_network_interface_application_security_group_association" "main" {
  network_interface_id          = azurerm_network_interface.main.id
  application_security_group_id = azurerm_application_security_group.main.id
}

resource "azurerm_lb" "main" {
  name                = "lb"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_lb_probe" "http" {
  name            = "http"
  loadbalancer_id = azurerm_lb.main.id
  port            = 80
}

resource "azurerm_ip_group" "main" {
  name                = "ipg"
  location            = local.location
  resource_group_name = local.group

  lifecycle {
    ignore_changes = [cidrs]
  }
}

resource "azurerm_ip_group_cidr" "office" {
  ip_group_id = azurerm_ip_group.main.id
  cidr        = "192.0.2.0/24"
}

resource "azurerm_dns_zone" "main" {
  name                = "example.com"
  resource_group_name = local.group
}

resource "azurerm_dns_a_record" "www" {
  name                = "www"
  zone_name           = azurerm_dns_zone.main.name
  resource_group_name = local.group
  ttl                 = 300
  records             = ["192.0.2.1"]
}

resource "azurerm_managed_disk" "data" {
  name                 = "disk"
  location             = local.location
  resource_group_name  = local.group
  storage_account_type = "Standard_LRS"
  create_option        = "Empty"
  disk_size_gb         = 4
}

resource "azurerm_availability_set" "main" {
  name                = "avail"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_user_assigned_identity" "app" {
  name                = "id-app"
  location            = local.location
  resource_group_name = local.group
}

resource "azurerm_federated_identity_credential" "ci" {
  name                      = "pipeline"
  user_assigned_identity_id = azurerm_user_assigned_identity.app.id
  audience                  = ["api://AzureADTokenExchange"]
  issuer                    = "https://issuer.example.com"
  subject                   = "main"
}

resource "azurerm_role_assignment" "reader" {
  scope                = azurerm_route_table.main.id
  role_definition_name = "Reader"
  principal_id         = azurerm_user_assigned_identity.app.principal_id
}

resource "azurerm_storage_account" "main" {
  name                     = "stimports"
  location                 = local.location
  resource_group_name      = local.group
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_storage_container" "data" {
  name               = "data"
  storage_account_id = azurerm_storage_account.main.id
}

resource "azurerm_storage_share" "files" {
  name               = "files"
  storage_account_id = azurerm_storage_account.main.id
  quota              = 5
}

resource "azurerm_monitor_diagnostic_setting" "nsg" {
  name               = "logs"
  target_resource_id = azurerm_network_security_group.main.id
  storage_account_id = azurerm_storage_account.main.id

  enabled_log {
    category = "NetworkSecurityGroupEvent"
  }
}

resource "azurerm_key_vault" "main" {
  name                          = "kv-imports"
  location                      = local.location
  resource_group_name           = local.group
  tenant_id                     = data.azurerm_client_config.current.tenant_id
  sku_name                      = "standard"
  public_network_access_enabled = false
}

resource "azurerm_key_vault_access_policy" "app" {
  key_vault_id       = azurerm_key_vault.main.id
  tenant_id          = data.azurerm_client_config.current.tenant_id
  object_id          = azurerm_user_assigned_identity.app.principal_id
  secret_permissions = ["Get"]
}

resource "azurerm_management_lock" "disk" {
  name       = "keep"
  scope      = azurerm_managed_disk.data.id
  lock_level = "CanNotDelete"
}
