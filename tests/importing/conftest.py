import pytest

from stand_ins.exports import as_bytes


@pytest.fixture
def folder_of(tmp_path):
    def write(files, name="export"):
        for path, content in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(as_bytes(content))
        return tmp_path / name

    return write


@pytest.fixture
def held(agent):
    """Every episode in the log."""
    return lambda: [logged.episode for logged in agent._workspace.memory.episodes.all()]
