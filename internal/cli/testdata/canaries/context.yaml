# A constructed case. Every word that starts with "canary" and a dash is a secret.
incident: INC-7
workspace: default
execution_identity: 6b1d0c52-9e3a-4f77-8a10-2c4e6f8091ab
started_at_utc: 2026-03-02T10:00:00Z
failed_at_utc: 2026-03-02T10:01:00Z
