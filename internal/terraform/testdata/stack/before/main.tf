terraform {
  backend "local" {
    path = "fixture.tfstate"
  }
}

resource "terraform_data" "kept" {
  input = { ratio = 0.1, big = 12345678901234567890, text = "<a & b>", secret = sensitive("constructed-kept") }
}

resource "terraform_data" "old_name" {
  input = "moved"
}

resource "terraform_data" "updated" {
  input = "one"
}

resource "terraform_data" "replaced" {
  triggers_replace = 1
}

resource "terraform_data" "swapped" {
  triggers_replace = 1
}

resource "terraform_data" "tainted" {}

resource "terraform_data" "deleted" {
  for_each = toset(["a.b"])
}

resource "random_password" "admin" {
  length = 12
}
