import pytest

import mixcurv as mc


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file, and read it as a graph."""

    def read(content, name="data.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return mc.read_graph(path, **options)

    return read
