extra = "canary-tfvars"
