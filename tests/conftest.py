import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def public_data():
    """The folder of other people's data: newsfeeds/, opml/ and logged/."""
    folder = os.environ.get("KERNELUCB_TEST_DATA")
    if not folder:
        pytest.skip("KERNELUCB_TEST_DATA is not set")
    return Path(folder)
