"""A tree from embedded distances."""

import io
import re

import numpy as np

from mixcurv._result import ResultLike, as_result

MAX_LEAVES = 1500  # neighbour joining takes cubic time


def to_newick(result: ResultLike) -> str:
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

    points = as_result(result)
    names = list(map(str, points.labels))
    if not 2 <= len(names) <= MAX_LEAVES or len(set(names)) < len(names):
        raise ValueError(
            f"to_newick takes 2 to {MAX_LEAVES:,} labels that differ as text, not these "
            f"{len(names):,}"
        )
    table = io.StringIO()
    np.savetxt(table, points.distances(), delimiter=",")
    table.seek(0)
    distances = dendropy.PhylogeneticDistanceMatrix.from_csv(
        table, is_first_row_column_names=False, is_first_column_row_names=False
    )
    tree = distances.nj_tree()
    for row, taxon in enumerate(distances.taxon_namespace):
        taxon.label = f"leaf{row}"  # the library leaves some characters unquoted, and alters others
    for edge in tree.edges():
        edge.length = edge.length and max(edge.length, 0.0)
    text = tree.as_string("newick", suppress_rooting=True).strip()
    return re.sub(r"leaf(\d+)", lambda leaf: _quoted(names[int(leaf[1])]), text)


def _quoted(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.]*", name)
    return name if is_plain else "'" + name.replace("'", "''") + "'"
