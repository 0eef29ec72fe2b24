import numpy as np
import pandas as pd
import pytest

import mixcurv as mc

RATINGS = pd.DataFrame({"userId": [1, 1, 2], "movieId": [1, 2, 2], "rating": [1, 2, 4]})
TIMES = [1260759144, 1260759179, 1260759182]


def strengths(graph):
    return sorted({*(1 / graph.adjacency.data).tolist()})


@pytest.mark.parametrize("name", ["timestamp", "time", "created_at", "year"])
def test_a_rating_is_the_weight_and_a_time_stamp_is_none(name, read):
    table = RATINGS.assign(**{name: TIMES})
    for data, expected in (table, [1, 2, 4]), (table.drop(columns="rating"), [1]):
        assert strengths(mc.as_graph(data, bipartite=True)) == expected
        assert strengths(read(data.to_csv(index=False), bipartite=True)) == expected
    named = mc.as_graph(table, bipartite=True, columns=("userId", "movieId", name))
    assert strengths(named) == pytest.approx(TIMES)


def test_unnamed_unix_times_are_left_out_but_durations_are_not(read):
    with pytest.warns(mc.MixcurvWarning, match="Unix times"):
        assert strengths(read("a b 1260759144\nb c 1260759179")) == [1]
    assert read("x,y,time\na,b,2\nb,c,2").adjacency.max() == 2


def test_ratings_among_one_kind_are_only_suggested(read):
    with pytest.warns(mc.MixcurvWarning, match="'target', 'rating'"):
        assert strengths(read("source,target,age,rating\na,b,3,-1\nb,c,4,2")) == [1]


@pytest.fixture
def emb():
    labels = mc.as_graph(RATINGS, bipartite=True).labels
    return mc.Embedding(mc.Space("E1"), np.arange(4.0)[:, None], labels)


def test_a_fit_of_a_frame_covers_its_file(emb, read):
    graph = read(RATINGS.to_csv(index=False), bipartite=True)
    assert mc.statistics.recommend(emb, graph)["userId", "2"] == [(("movieId", "1"), -1)]
    with pytest.raises(KeyError, match=r"there is \('userId', 1\).*text"):
        emb["userId", "1"]


def test_errors_name_the_side_and_where_to_declare_it(emb):
    with pytest.raises(KeyError, match=r"\('userId', 1\) or \('movieId', 1\)"):
        emb.nearest(1)
    with pytest.raises(ValueError, match="bipartite=True to read_graph or as_graph"):
        mc.as_graph(RATINGS)


def test_a_side_has_its_own_column(emb, tmp_path):
    emb.to_csv(path := tmp_path / "a.csv")
    assert path.read_text("utf-8").splitlines()[:2] == ["side,label,E0_0", "userId,1,0.0"]
