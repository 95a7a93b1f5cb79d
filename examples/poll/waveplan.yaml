apiVersion: waveplan/v1
kind: Workflow
metadata: {name: poll}
spec:
  execution: {maxGenerations: 10}
  steps:
    - id: poll
      run: [sh, poll.sh, "1"]
      expand: true
    - id: announce
      needs: [poll]
      run: [echo, The service is up.]
