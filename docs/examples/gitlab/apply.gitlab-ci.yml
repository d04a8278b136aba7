# A job that plans and applies one stack. A cancelled apply saves its state and releases its lock,
# a failed one is diagnosed in the job's log and artifacts, and a retry runs only if it is safe.
#
# The image must have Terraform, tftriage and git. The project needs the variables TFTRIAGE_IMAGE,
# ARM_CLIENT_ID, ARM_TENANT_ID and ARM_SUBSCRIPTION_ID, and the masked variable TFTRIAGE_PASSPHRASE.
apply:
  image:
    name: $TFTRIAGE_IMAGE
    entrypoint: [""]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: production
  resource_group: production # one apply at a time
  timeout: 70m
  id_tokens:
    ARM_OIDC_TOKEN:
      aud: api://AzureADTokenExchange
  variables:
    ARM_USE_OIDC: "true"
    ARM_USE_AZUREAD: "true"
    STACK: .
    TOOL: terraform # or tofu, or terragrunt
    GIT_DEPTH: "0" # a rollback plans the previous commit
    RUNNER_SCRIPT_TIMEOUT: 60m # after_script does not run once the job's own timeout has passed
  script:
    - cd "$STACK"
    - '"$TOOL" init -input=false'
    - '"$TOOL" plan -input=false -out=tfplan'
    - tftriage run --strict --evidence "$CI_PROJECT_DIR/tftriage-evidence" ${BREAK_GLASS:+--break-glass "$BREAK_GLASS"} -- "$TOOL" apply -input=false tfplan
  after_script:
    - tftriage run --finish
  # A retried job finds the earlier evidence here, so the runners must share their cache.
  cache:
    key: tftriage-$CI_PIPELINE_ID-$CI_JOB_NAME_SLUG
    paths: [tftriage-evidence]
    when: always
  artifacts:
    paths: [tftriage-evidence]
    when: always
    expire_in: 14 days
