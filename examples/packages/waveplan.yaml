apiVersion: waveplan/v1
kind: Workflow
metadata: {name: packages}
spec:
  steps:
    - id: discover
      call: discover:steps
      expand: true
    - id: report
      needs: [discover]
      run: [echo, All packages pass.]
