resource "terraform_data" "updated" {
  input = {
    name   = "a"
    tags   = { "cost.centre" = "1", gone = "x", same = "y" }
    list   = ["a", "b", "c", "d", "e", "f"]
    whole  = [1, 2]
    script = "echo one\nEOT\nError: none\n"
    policy = jsonencode({ effect = "deny", rules = [{ a = 1 }] })
    secret = sensitive("first")
    shape  = "text"
  }
}
resource "terraform_data" "forced" { triggers_replace = ["1"] }
resource "terraform_data" "first" {
  triggers_replace = "1"
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "follows" {
  lifecycle { replace_triggered_by = [terraform_data.forced] }
}
resource "terraform_data" "tainted" {}
resource "terraform_data" "requested" {}
resource "terraform_data" "old_name" {}
resource "terraform_data" "old_and_changed" { input = 1 }
resource "terraform_data" "forgotten" {}
resource "terraform_data" "removed" { input = { a = [true] } }
resource "terraform_data" "counted" { count = 2 }
resource "terraform_data" "keyed" { for_each = toset(["a b", "c will be created"]) }
resource "terraform_data" "deposed" {}
