"""Find one person's calls in an archive, on a Dask cluster: python call_archive.py MODEL FOLDER NAME"""

import sys
from pathlib import Path

from distributed import Client

import fastspk

if __name__ == "__main__":
    model, folder, name = sys.argv[1:]
    calls = sorted(Path(folder).absolute().rglob("*.wav"))
    # Client("tcp://scheduler:8786") would use other machines in place of these two processes.
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        matches = fastspk.load(model).identify_many(calls, executor=client.get_executor())
    for call, match in zip(calls, matches, strict=True):
        if isinstance(match, fastspk.AudioError):
            print(match, file=sys.stderr)
        elif match.speaker == name:
            print(call)
