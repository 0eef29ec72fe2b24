format: jb-book
root: index
parts:
  - caption: Getting started
    chapters:
      - file: quick-start
      - file: own-data
      - file: pictures
  - caption: Maps, links and hierarchies
    chapters:
      - file: map-of-a-network
      - file: map-of-cells
      - file: links
      - file: hierarchies
  - caption: Geometry
    chapters:
      - file: model-spaces
      - file: products
      - file: means
  - caption: Learning embeddings
    chapters:
      - file: scores
      - file: rsgd
      - file: matching-geometries
      - file: objectives
      - file: large-graphs
  - caption: Choosing the space
    chapters:
      - file: curvature
      - file: estimating-a-signature
      - file: choosing-a-signature
  - caption: Constructions
    chapters:
      - file: trees
      - file: hanging-trees
  - caption: Using embeddings
    chapters:
      - file: using-embeddings
      - file: new-nodes
  - caption: Words
    chapters:
      - file: words
      - file: pmi
      - file: random-hyperbolic-graphs
  - caption: GPUs and clusters
    chapters:
      - file: gpu
      - file: clusters
  - caption: Reference
    chapters:
      - file: api
      - file: command-line
      - file: conventions
      - file: benchmarks
      - file: departures
      - file: architecture
