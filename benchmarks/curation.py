"""What a ``"links"`` fit of a hierarchy finds missing or wrong, beside single heuristics.

    python benchmarks/curation.py

Needs MIXCURV_DATA. A parent is ranked among all terms that are not above or below its child.
"""

import gzip
import warnings
from dataclasses import replace

import numpy as np
from hierarchies import DATA, load
from quality import header, row
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import mixcurv as mc

DRAWS = 3


def names_of(year):
    with gzip.open(DATA / f"hierarchies/cells_{year}.names.gz", "rt") as file:
        return dict(line.rstrip("\n").split("\t") for line in file)


def relinked(terms, links, names):
    pairs = [(terms.labels[a], terms.labels[b]) for a, b in zip(*links.nonzero(), strict=True)]
    return mc.hierarchies.as_hierarchy([(x, None) for x in terms.labels] + pairs, features=names)


def fit(terms, signature=None):
    return mc.embed(terms, signature, objective="links", seed=0)


def reciprocal_rank(table, is_closed, wanted):
    """Ties share their ranks."""
    table = np.where(is_closed, -np.inf, table)
    best = np.array([[scores[own].max()] for scores, own in zip(table, wanted, strict=True)])
    return np.mean(1 / ((table > best).sum(axis=1) + ((table == best).sum(axis=1) + 1) / 2))


def model_tables(emb, rows):
    """Give the whole score, and its parts without the points and with only them."""
    model, apart, others = emb.model, emb.distance_rows(rows), np.arange(len(emb))
    blind = replace(model, receiving=model.receiving - emb.bias / 2, steepness=0)
    whole, rest = (x.pair_scores(rows[:, None], others, apart) for x in (model, blind))
    return [whole, rest, whole - rest]


def heuristics(terms, rows):
    links, edges = terms.parent_links.astype(float), terms.adjacency
    visits = starts = sparse.eye_array(terms.n_nodes).tocsr()[rows].toarray()
    for _ in range(20):
        visits = 0.15 * starts + 0.85 * (visits / np.maximum(edges.sum(axis=1), 1)) @ edges
    siblings = (links[rows] / np.maximum(links.sum(axis=0), 1)) @ links.T @ links
    tables = [siblings.toarray() + 1e-6 * visits]
    if terms.features is None:
        return tables
    cosines = (terms.features[rows] @ terms.features.T).toarray()
    return [*tables, cosines, (cosines * (starts == 0)) ** 4 @ links]


def lost_parents():
    header(
        "mean reciprocal rank", "H8xS8", "without the points", "the points alone", "E16",
        "siblings' parents", "cosine of names", "vote of like names",
    )  # fmt: skip
    for name, names in [("cells_2025", names_of(2025)), ("go_mf", None), ("wordnet_nouns", None)]:
        whole, found, hits = load(name), [], 0
        links = whole.parent_links
        for seed in range(10, 10 + (DRAWS if whole.n_nodes < 20_000 else 1)):
            rng, several = np.random.default_rng(seed), np.flatnonzero(np.diff(links.indptr) > 1)
            rows = rng.choice(several, len(several) // 3, replace=False)
            lost = links.indices[rng.integers(links.indptr[rows], links.indptr[rows + 1])]
            kept = links > sparse.csr_array((np.ones(len(rows), bool), (rows, lost)), links.shape)
            terms = relinked(whole, kept, names)
            is_closed = (terms.ancestor_links + terms.descendant_links)[rows].toarray()
            is_closed[np.arange(len(rows)), rows] = True
            best = mc.statistics.predict_links(emb := fit(terms), terms, 100)
            hits += sum(b in whole.parents(a) for a, b, _ in best)
            tables = [*model_tables(emb, rows), model_tables(fit(terms, "E16"), rows)[0]]
            tables += heuristics(terms, rows)
            found.append([reciprocal_rank(table, is_closed, lost) for table in tables])
        title = f"{name}, {hits / len(found):.0f} of the top 100 right"
        row(title, *(f"{x:.3f}" for x in np.mean(found, axis=0)))

    old, later, names = load("cells_2025"), load("cells_2026"), names_of(2025)
    parents = {x: [y for y in later.parents(x) if y in old.index] for x in later.labels}
    new = {x: name for x, name in names_of(2026).items() if x not in old.index and parents.get(x)}
    before, grown = (relinked(old, old.parent_links, x) for x in (names, names | new))
    rows, wanted = grown.index.rows(new), [grown.index.rows(parents[x]) for x in new]
    curved, flat = (
        model_tables(mc.add_nodes(fit(before, x), grown, seed=0), rows) for x in (None, "E16")
    )
    is_closed = np.arange(grown.n_nodes) >= old.n_nodes
    found = [
        reciprocal_rank(x, is_closed, wanted) for x in [*curved, flat[0], *heuristics(grown, rows)]
    ]
    row(f"{len(new)} terms new in 2026", *(f"{x:.3f}" for x in found))


def wrong_parents():
    header("AUC", "H8xS8", "E16")
    for name, names in [("cells_2025", names_of(2025)), ("go_mf", None)]:
        whole, found = load(name), []
        links, related = whole.parent_links, whole.ancestor_links + whole.descendant_links
        for seed in range(DRAWS):
            rng = np.random.default_rng(seed)
            spoiled, planted = links.tolil(), set()
            while len(planted) < links.nnz // 50:
                a, b = rng.integers(whole.n_nodes), rng.choice(links.indices)
                trial = spoiled.copy()
                trial[a, b] = True
                n_groups = sparse.csgraph.connected_components(trial, connection="strong")[0]
                if a != b and not related[a, b] and n_groups == whole.n_nodes:
                    spoiled, planted = trial, planted | {(whole.labels[a], whole.labels[b])}
            terms = relinked(whole, spoiled, names)
            lists = [
                mc.statistics.doubtful_links(fit(terms, x), terms, 10**6) for x in (None, "E16")
            ]
            found.append(
                [roc_auc_score([x[:2] not in planted for x in y], [x[2] for x in y]) for y in lists]
            )
        row(name, *(f"{x:.3f}" for x in np.mean(found, axis=0)))


def agreement_with_lin():
    header("Spearman / share of the top ten", '`nearest` after "links"', 'after "hierarchy"')
    for name, names in [("cells_2025", names_of(2025)), ("go_mf", None)]:
        terms, cells = mc.hierarchies.as_hierarchy(load(name), features=names), []
        asked = np.random.default_rng(0).choice(terms.labels, 200).tolist()
        for emb in (fit(terms), mc.embed(terms, objective="hierarchy", seed=0)):
            found = []
            for label in asked:
                others, lin = zip(*mc.hierarchies.similar(terms, label, terms.n_nodes), strict=True)
                apart = emb.distances(labels=[label])[0, emb.index.rows(others)]
                top = np.mean(np.array(lin)[np.argsort(apart)[:10]] >= lin[9])
                found.append((spearmanr(-apart, lin)[0], top))
            cells.append("{:.2f} / {:.2f}".format(*np.nanmean(found, axis=0)))
        row(name, *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    lost_parents()
    wrong_parents()
    agreement_with_lin()
