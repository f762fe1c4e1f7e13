import pytest

from pillbox.importers import detection
from pillbox.importers.batch import Batch
from tests.importers.samples import put


@pytest.fixture
def read(tmp_path, home):
    """What the readers make of a folder with these files, before any store is involved."""
    folders = iter(range(1000))

    def read(files):
        folder = tmp_path / str(next(folders)) / "shop"
        for name, data in files.items():
            put(folder / name, data)
        batch = Batch(project=folder, home=home / ".pillbox", names=("shop",), allow_capsules=True)
        detection.read([folder], batch)
        return batch

    return read
