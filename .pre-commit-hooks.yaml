- id: roundzero
  name: roundzero
  description: Suggests revisions to staged Java, and stops the commit only for one that the bot would post.
  entry: roundzero check --staged
  args: [--fail-on, confident]
  language: python
  types: [java]
  pass_filenames: false
  verbose: true
  stages: [pre-commit]
