site_name: steinbound
theme: readthedocs
markdown_extensions: [tables, fenced_code]
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            docstring_style: numpy
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            inherited_members: true
            show_bases: false
            show_root_heading: true
            show_source: false
            merge_init_into_class: true
            filters: ["!^_"]
