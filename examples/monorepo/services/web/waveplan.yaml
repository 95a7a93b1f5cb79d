apiVersion: waveplan/v1
kind: Workflow
metadata: {name: web}
spec:
  parameters:
    title: {default: Shop}
  steps:
    - id: build
      run: mkdir -p build && echo "<h1>$TITLE</h1>" > build/index.html
      env: {TITLE: "${{ parameters.title }}"}
      writes: [build]
