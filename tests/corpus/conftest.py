import pytest

from minivhred.corpus import ReadOptions, read_corpus


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read that file as a corpus."""

    def save_and_read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(path, ReadOptions(**options))

    return save_and_read
