- id: sks-check
  name: sks check
  description: Check that each changed SKILL.md loads, and what else is wrong with it.
  entry: sks check
  language: python
  files: (?i)(^|/)SKILL\.md$
  require_serial: true
