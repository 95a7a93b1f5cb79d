# Nightly checks and the image of the billing worker.
apiVersion: "shipwright.dev/v1"
kind: Workflow

metadata:
  name: billing-worker
  description: 'Checks the worker, then ships it'

spec:
  execution: {failFast: true, timeout: 1h}
  source:
    repo: https://git.example.com/billing/worker.git
    ref: "v2.4.0"
  secrets:
    hub_token:
      fromEnv: HUB_TOKEN  # set by the scheduler
  variables: {toolchain: "1.25", binary: worker}

  steps:
  - id: audit
    uses: { provider: govulncheck, version: "1" }
    capability: test

  - id: tests
    capability: test
    attempts: 3
    uses:
      version: "1"
      provider: go-test

  - {id: compile, capability: build, uses: {provider: go, version: '1'}, needs: [audit],
     with: {goVersion: "${{ variables.toolchain }}", binaryName: "${{ variables.binary }}"}}

  # Only from the release branches.
  - id: image
    needs:
    - compile
    - tests
    when:
      branch: ["main", 'stable']
    capability: artifact
    uses: {provider: container, version: "1"}
    with:
      creds: "${{ secrets.hub_token }}"
      registryUser: billing-ci
      binaryName: ${{ variables.binary }}
      ref: registry.example.com/billing/worker:nightly
    input: "${{ steps.compile.output }}"
