module "network" {
  source = "./modules/network"

  name          = "storefront"
  group         = azurerm_resource_group.main.name
  location      = azurerm_resource_group.main.location
  address_space = "10.24.0.0/16"
  subnets = {
    web      = "10.24.1.0/24"
    checkout = "10.24.2.0/24"
  }
}

resource "azurerm_network_security_group" "checkout" {
  name                = "nsg-checkout"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
}

resource "azurerm_network_security_rule" "https" {
  name                        = "allow-https"
  resource_group_name         = azurerm_resource_group.main.name
  network_security_group_name = azurerm_network_security_group.checkout.name
  priority                    = 100
  direction                   = "Inbound"
  access                      = "Allow"
  protocol                    = "Tcp"
  source_port_range           = "*"
  destination_port_range      = "443"
  source_address_prefix       = "VirtualNetwork"
  destination_address_prefix  = "*"
}

resource "azurerm_subnet_network_security_group_association" "checkout" {
  subnet_id                 = module.network.subnet_ids["checkout"]
  network_security_group_id = azurerm_network_security_group.checkout.id
}

resource "azurerm_public_ip" "gateway" {
  name                = "pip-storefront-gateway"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"
  tags                = { service = "storefront" }
}

resource "azurerm_nat_gateway" "egress" {
  name                = "ng-storefront"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name

  depends_on = [azurerm_public_ip.gateway]
}
