"""A tree from embedded distances."""

import io
from typing import Any

import numpy as np

MAX_LEAVES = 1500  # neighbour joining takes cubic time


def to_newick(result: Any) -> str:
    """Join neighbours by the embedded distances, and give the unrooted tree as Newick text.

    Every label becomes a leaf, quoted if it must be. A negative branch gets length 0. This takes
    seconds for hundreds of labels, and refuses more than 1,500.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [2]], ["a", "b (old)"])
    >>> mc.hierarchies.to_newick(line)
    "(a:1.0,'b (old)':1.0);"
    """
    import dendropy

    names = list(map(str, result.labels))
    if not 2 <= len(names) <= MAX_LEAVES or len(set(names)) < len(names):
        raise ValueError(
            f"to_newick takes 2 to {MAX_LEAVES:,} labels that differ as text, not these "
            f"{len(names):,}"
        )
    table = io.StringIO()
    np.savetxt(table, result.distances(), delimiter=",")
    table.seek(0)
    distances = dendropy.PhylogeneticDistanceMatrix.from_csv(
        table, is_first_row_column_names=False, is_first_column_row_names=False
    )
    tree = distances.nj_tree()
    for taxon, name in zip(distances.taxon_namespace, names, strict=True):
        taxon.label = name
    for edge in tree.edges():
        edge.length = edge.length and max(edge.length, 0.0)
    return tree.as_string("newick", suppress_rooting=True, preserve_spaces=True).strip()
