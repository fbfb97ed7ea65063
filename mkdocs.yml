site_name: steinbound
theme: readthedocs
markdown_extensions: [tables, fenced_code]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Streams: [verdict.md, watch.md, streams.md, paths.md, concentration.md, sgd.md]
  - Tables and distances: [compare.md, distances.md, bounded.md, sketch.md, families.md, laws.md]
  - Intervals: [intervals.md, mle.md, models.md]
  - Priors and samplers: [prior.md, impact.md, sampler.md, stein.md]
  - Input and output: [input.md, command.md, files.md, plots.md, format.md]
  - Look up: [reference.md, performance.md, scoreboard.md, architecture.md]
  - Mathematics:
      - mathematics/streams.md
      - mathematics/verdict.md
      - mathematics/concentration.md
      - mathematics/watch.md
      - mathematics/sgd.md
      - mathematics/compare.md
      - mathematics/distances.md
      - mathematics/bounded.md
      - mathematics/sketch.md
      - mathematics/families.md
      - mathematics/laws.md
      - mathematics/intervals.md
      - mathematics/mle.md
      - mathematics/models.md
      - mathematics/draws.md
      - mathematics/impact.md
      - mathematics/discrepancy.md
      - mathematics/stein.md
  - Formats:
      - formats/envelope.md
      - formats/monitor.md
      - formats/watch.md
      - formats/sgd.md
      - formats/sketch.md
      - formats/table-sketch.md
      - formats/checkpoint.md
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
