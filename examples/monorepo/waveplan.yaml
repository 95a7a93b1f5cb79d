# Builds two services, each by its own manifest, and lists what they made.
apiVersion: waveplan/v1
kind: Workflow
metadata: {name: shop}
spec:
  parameters:
    version: {default: "1.0"}
  steps:
    - id: api
      workflow: services/api/waveplan.yaml
      with: {version: "${{ parameters.version }}"}
    - id: web
      workflow: services/web/waveplan.yaml
      with: {title: "Shop ${{ parameters.version }}"}
    - id: list
      needs: [api, web]
      run: [cat, services/api/build/version.txt, services/web/build/index.html]
