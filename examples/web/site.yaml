apiVersion: shipwright.dev/v1
kind: Workflow
metadata:
  name: site
spec:
  secrets:
    cdn: {fromEnv: CDN_TOKEN}
  execution:
    concurrency: {maxParallel: 2}
    failFast: true
  steps:
    - id: types
      capability: run
      uses: {provider: openapi-types, version: "1"}
      with: {document: openapi.yaml}

    # These two read src/, where "types" writes, so they go after it without a `needs`.
    - id: bundle
      capability: build
      uses: {provider: esbuild, version: "1"}
      with: {entry: src/main.ts, target: es2022, external: [react]}

    - id: unit
      capability: test
      uses: {provider: vitest, version: "1"}
      with: {threshold: 87.5}

    - id: deploy
      capability: deploy
      uses: {provider: static-site, version: "1"}
      needs: [bundle, unit]
      input: ${{ steps.bundle.output }}
      with:
        site: acme-shop
        token: ${{ secrets.cdn }}
      when: {branch: [main]}
