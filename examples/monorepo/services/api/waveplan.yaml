apiVersion: waveplan/v1
kind: Workflow
metadata: {name: api}
spec:
  parameters:
    version: {default: dev}
  steps:
    - id: build
      run: mkdir -p build && echo "api $VERSION" > build/version.txt
      env: {VERSION: "${{ parameters.version }}"}
      writes: [build]
    - id: test
      run: [grep, -q, api, build/version.txt]
      reads: [build]
