"""Real spans of runs of agent frameworks against a scripted model, and what each run did.

Files are named `<framework>.<instrumentor>.<scenario>.otlp.json`. `expected.json` was written from
the logs of the model server and the tools, and says which facts each file's spans hold.
"""

import json
import tarfile
from pathlib import Path


def unpack(archive_name):
    with tarfile.open(Path(__file__).with_name(archive_name)) as archive:
        return {
            member.name.removesuffix(".otlp.json"): archive.extractfile(member).read()
            for member in archive
        }


FILES = unpack("recorded_runs.tar.xz")
EXPECTED = {
    name.removesuffix(".otlp.json"): truth
    for name, truth in json.loads(FILES.pop("expected.json")).items()
}


def recorded_file(name, folder, files=FILES):
    path = folder / f"{name}.json"
    path.write_bytes(files[name])
    return path
