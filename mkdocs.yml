site_name: smoothllm
strict: true
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy]
markdown_extensions: [tables, pymdownx.superfences]
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [shared, .]
          options:
            show_root_heading: true
            show_source: false
            show_bases: false
            show_labels: false
            heading_level: 3
            members_order: source
            docstring_options: {warnings: false}
nav:
  - Start here: index.md
  - rollout.md
  - evaluation.md
  - langchain.md
  - llamaindex.md
  - providers.md
  - agents.md
  - how-it-works.md
  - more-defences.md
  - performance.md
  - results.md
  - reference.md
  - architecture.md
  - testbed.md
