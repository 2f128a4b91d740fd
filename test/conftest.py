import pytest
from processes import ProcessFixture


@pytest.fixture
def lab(tmp_path):
    lab = ProcessFixture(tmp_path)
    yield lab
    lab.clean_up()
