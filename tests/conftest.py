import os
from pathlib import Path

import pytest
from hypothesis import settings

# Parallel test processes must not each start a thread for every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def eeg_folder():
    """The folder of real EEG covariances that SYMRIEM_DATA names."""
    if "SYMRIEM_DATA" not in os.environ:
        pytest.skip("SYMRIEM_DATA is not set")
    return Path(os.environ["SYMRIEM_DATA"])
