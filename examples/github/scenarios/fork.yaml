name: a pull request from a fork never deploys
event: pull_request
set: {github.event.pull_request.head.repo.fork: true}
expect:
  steps: {test: succeeded, deploy: skipped, release: skipped}
