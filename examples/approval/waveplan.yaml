apiVersion: waveplan/v1
kind: Workflow
metadata: {name: release}
spec:
  parameters:
    version: {description: The version to release.}
  steps:
    - id: build
      run: mkdir -p dist && echo "shop $VERSION" > dist/shop.txt
      env: {VERSION: "${{ parameters.version }}"}
      writes: [dist]
    - id: approve
      needs: [build]
      ask: {prompt: "Release ${{ parameters.version }}?"}
      timeout: 48h
    - id: publish
      needs: [approve]
      run: [cat, dist/shop.txt]
      reads: [dist]
