import csv

from mixcurv.cli import main


def test_nodes_go_by_side_and_title(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [f"{user},{(user + at) % 8},{at + 1}\n" for user in range(12) for at in range(3)]
    (tmp_path / "a.csv").write_text("userId,movieId,rating\n" + "".join(rows))
    films = "".join(f"{film},Film {film},drama\n" for film in range(8))
    (tmp_path / "b.csv").write_text("movieId,title,genre\n" + films)
    line = ["links", "a.csv", "--bipartite", "--features", "b.csv", "--top", "1", "--source"]

    assert main([*line, "2"]) == 0
    out, err = capsys.readouterr()
    assert "20 nodes on two sides (12 and 8), 36 edges of strength 1 to 3, with features" in out
    assert "taken as userId:2; you may mean --source movieId:2" in err
    assert out.splitlines()[-1].split("\t")[2].startswith("Film ")
    for source in "movieId:2", "Film 2":
        assert main([*line, source, "--output", "c.csv"]) == 0
        (row,) = csv.DictReader((tmp_path / "c.csv").read_text("utf-8").splitlines())
        assert (row["source"], row["source_name"], row["target_name"]) == ("2", "Film 2", "")
