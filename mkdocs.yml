site_name: Grilly
site_dir: build/site
use_directory_urls: false
strict: true
validation:
  anchors: warn
  omitted_files: warn
theme:
  name: readthedocs
  highlightjs: false
hooks: [tools/docs_pages.py]
markdown_extensions: [pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # Ufuncs and some layers are made at import time.
            force_inspection: true
            extensions: [tools/docs_pages.py:FencedExamples]
            docstring_options: {warnings: false}
            show_bases: false
            show_source: false
            show_root_toc_entry: false
            show_if_no_docstring: true
            filters: ["!^_", "^__init__$"]

nav:
  - index.md
  - Start: [install.md, tutorials/README.md, porting.md, usage.md]
  - Arrays:
      - coverage.md
      - differences.md
      - jit.md
      - random.md
      - special.md
      - ecosystem.md
      - user-kernels.md
      - distributed.md
  - Training:
      - autograd.md
      - modules.md
      - training.md
      - checkpoints.md
      - snn.md
      - vsa.md
      - research.md
      - experimental.md
  - What to expect: [performance.md, accuracy.md, algorithms.md, faults.md, limits.md, CHANGELOG.md]
  - Working on Grilly: [CONTRIBUTING.md, architecture.md, kernels.md, testing.md, numpy-tests.md]
