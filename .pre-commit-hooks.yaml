- id: waveplan
  name: waveplan
  description: Checks shipwright.dev/v1 workflow manifests, and passes over other YAML.
  entry: waveplan check --only-workflows
  language: python
  files: (?i)\.ya?ml$
  require_serial: true

- id: waveplan-fix
  name: waveplan (fix)
  description: As waveplan, after it has applied the fixes that have one right answer.
  entry: waveplan check --only-workflows --fix
  language: python
  files: (?i)\.ya?ml$
  require_serial: true

- id: waveplan-plan
  name: waveplan (plan)
  description: Keeps a committed plan current. `args` name the manifest and the plan.
  entry: waveplan compile
  args: [.shipwright/workflow.yaml, -o, .shipwright/plan.json]
  language: python
  files: (?i)\.(ya?ml|json|toml)$
  pass_filenames: false
