name: a tag always releases
tag: v1.2.0
expect:
  steps: {release: succeeded}
