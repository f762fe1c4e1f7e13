# Add to .pre-commit-config.yaml. It runs the `pillbox` that is on PATH.
repos:
  - repo: local
    hooks:
      - id: pillbox-check
        name: pillbox check
        entry: pillbox check
        language: system
        files: (^|/)\.pillbox/
        pass_filenames: false
