"""The file formats behind `read_graph`."""
