# Each always runs, as pre-commit would skip a commit that only deletes a catalogue or settings.
- id: waveplan
  name: waveplan
  description: Checks workflow manifests and GitHub workflows, and passes over other YAML.
  entry: waveplan check --pre-commit
  language: python
  files: (?i)\.(ya?ml|json|toml)$
  always_run: true
  require_serial: true

- id: waveplan-fix
  name: waveplan (fix)
  description: As waveplan, after it has applied the fixes that have one right answer.
  entry: waveplan check --pre-commit --fix
  language: python
  files: (?i)\.(ya?ml|json|toml)$
  always_run: true
  require_serial: true

- id: waveplan-plan
  name: waveplan (plan)
  description: Keeps a committed plan current. `args` name the manifest and the plan.
  entry: waveplan compile --pre-commit
  args: [.shipwright/workflow.yaml, -o, .shipwright/plan.json]
  language: python
  always_run: true
  pass_filenames: false
