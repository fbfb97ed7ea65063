import pytest

from steinbound._cli.files import ReadOptions, Source


@pytest.fixture
def opened(tmp_path):
    """A Source for a path, or for a file with the given text or bytes."""

    def source(content, **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "data"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(str(path), ReadOptions(**options))

    return source


@pytest.fixture
def read(opened):
    def values(content, **options):
        with opened(content, **options) as source:
            return source.read().arrays()[0].tolist()

    return values


@pytest.fixture(params=["careful", "quick"])
def parser(request, monkeypatch):
    """Runs a test on each of the parsers, the quick one even for a short file."""
    if request.param != "careful":
        monkeypatch.setattr("steinbound._cli.files.text.reader.QUICK_BYTES", 0)
