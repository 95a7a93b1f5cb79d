apiVersion: shipwright.dev/v1
kind: Workflow
metadata:
  name: api
  labels:
    team: core
spec:
  source:
    path: .
  variables:
    go: "1.26"  # as in go.mod
    image: ghcr.io/acme/api
  secrets:
    registry:
      fromEnv: REGISTRY_PASSWORD
  steps:
    # Everything waits for this.
    - id: build
      capability: build
      uses:
        provider: go
        version: "1"
      with:
        goVersion: ${{ variables.go }}
    - id: unit
      capability: test
      uses:
        provider: go-test
        version: '1'
      needs:
        - build
      with:
        coverage: 80
    - id: publish
      capability: artifact
      uses:
        provider: container
        version: "1"
      needs:
        - build
        - unit
      input: ${{ steps.build.output }}
      with:
        ref: "${{ variables.image }}:latest"
        registryUser: robot  # a service account
        creds: ${{ secrets.registry }}
      when:
        branch:
          - main
          - next
  execution:
    concurrency:
      maxParallel: 2
    failFast: true
    timeout: 30m
