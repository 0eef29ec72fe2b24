format: jb-book
root: index
parts:
  - caption: Guides
    chapters:
      - file: quick-start
      - file: map-of-a-network
      - file: map-of-cells
      - file: links
      - file: recommendations
      - file: hierarchies
      - file: measured
      - file: own-data
      - file: pictures
      - file: using-embeddings
      - file: new-nodes
      - file: large-graphs
      - file: gpu
      - file: clusters
  - caption: "Course: geometry"
    numbered: 1
    chapters:
      - file: model-spaces
      - file: products
      - file: means
  - caption: "Course: fitting"
    numbered: 1
    chapters:
      - file: rsgd
      - file: fitting
  - caption: "Course: choosing a space"
    numbered: 1
    chapters:
      - file: curvature
      - file: estimating-a-signature
      - file: choosing-a-signature
  - caption: "Course: constructions"
    numbered: 1
    chapters:
      - file: trees
      - file: hanging-trees
  - caption: "Course: words"
    numbered: 1
    chapters:
      - file: pmi
      - file: words
      - file: random-hyperbolic-graphs
  - caption: Reference
    chapters:
      - file: api
      - file: command-line
      - file: objectives
      - file: conventions
      - file: benchmarks
      - file: departures
      - file: changelog
      - file: glossary
      - file: bibliography
      - file: architecture
