"""Find one person's calls in an archive, on a Dask cluster: python call_archive.py MODEL FOLDER NAME"""

import sys
from functools import partial

from distributed import Client

import fastspk

if __name__ == "__main__":
    model, folder, name = sys.argv[1:]
    # Client("tcp://scheduler:8786") would use other machines in place of these two processes.
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        hits = fastspk.load(model).search(
            name, folder, executor=client, on_error=partial(print, file=sys.stderr)
        )
    for call in dict.fromkeys(hit.clip for hit in hits):
        print(call)
