"""Random jobs through `tailrace import teraslice`, against Teraslice's own package. The records avoid its quirks."""

import gzip
import json
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

from support.command import REPOSITORY
from support.files import pipe_through, published, write

PACKAGE = "@terascope/file-asset-apis@1.0.6"
JOBS = int(os.environ.get("TAILRACE_TERASLICE_JOBS", "150"))
SEED = int(os.environ.get("TAILRACE_SEED", "1"))
KEYS = ["a", "é", 'q"', "7", "10", "x y"]


def install():
    folder = (REPOSITORY / os.environ.get("TAILRACE_INTEROP", "build/interop") / "teraslice").resolve()
    if not shutil.which("npm"):
        subprocess.run([REPOSITORY / "scripts/need_packages.sh", "nodejs", "npm"], check=True)
    if not (folder / "package-lock.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", PACKAGE], check=True)
    return folder


def random_scalar(rng):
    any_double = struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0]
    number = rng.choice([any_double, round(rng.uniform(-9, 9), rng.randrange(4)) * 10.0 ** rng.randrange(-9, 24), -0.0])
    text = "".join(rng.choices('ab,"\\/\n\r\t\x01\x7fé\u2028🌊', k=rng.choice([1, 5, 80])))
    return rng.choice([number, text, rng.randrange(-(2**53), 2**53), True])


def random_value(rng, depth=0):
    if depth > 2 or rng.random() < 0.6:
        return rng.choice([None, "", random_scalar(rng), random_scalar(rng), random_scalar(rng)])
    items = {key: random_value(rng, depth + 1) for key in rng.sample(KEYS, rng.randrange(4))}
    return items if rng.random() < 0.5 else list(items.values())


def random_job(rng, path):
    config = {"path": path, "id": "w", "format": rng.choice(["json", "ldjson", "csv", "tsv", "raw"])}
    config["file_per_slice"] = config["format"] == "json" or rng.random() < 0.5
    choices = {
        "line_delimiter": ["\r\n", "<>"],
        "field_delimiter": [";", "||"],
        "include_header": [True],
        "extension": ["", "dat", ".gz"],
        "compression": ["gzip", "lz4"] if config["file_per_slice"] else ["none"],
        "dynamic_routing": [config["file_per_slice"]],
    }
    if config["format"] in ("csv", "tsv"):
        choices["fields"] = [["data", "a.a", "list[0]", "list.1.é", "10"]]
    config |= {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.4}

    def record():
        route = {"standard:route": rng.choice([None, "a", "b/c"])} if config.get("dynamic_routing") else {}
        items = [random_value(rng) for _ in range(rng.randrange(3))]
        return {"data": random_scalar(rng), "list": items, **{key: random_value(rng) for key in KEYS}, **route}

    return {"config": config, "slices": [[record() for _ in range(rng.randint(n == 0, 6))] for n in range(4)]}


def texts(root, codec):
    unpack = {"gzip": gzip.decompress, "lz4": lambda data: pipe_through(["lz4", "-dq"], data)}.get(codec, bytes)
    return {name: unpack(Path(root, name).read_bytes()) for name in published(root)}


def test_random_jobs_write_the_same_files(tailrace):
    rng = random.Random(SEED)
    jobs = [random_job(rng, f"theirs/{number}") for number in range(JOBS)]
    write("jobs.json", json.dumps(jobs))
    subprocess.run(["node", Path(__file__).with_name("teraslice_sender.cjs"), install(), "jobs.json"], check=True)

    for number, job in enumerate(jobs):
        config = job["config"]
        write("job.json", json.dumps({"operations": [{"_op": "file_exporter", **config, "path": f"ours/{number}"}]}))
        write("pipeline.yaml", tailrace.run("teraslice job.json", command="import").stdout)
        for index, records in enumerate(job["slices"]):
            write(f"in/{number}/{index}", "".join(json.dumps(record) + "\n" for record in records))
        tailrace.run(f"-c pipeline.yaml in/{number}")
        theirs = texts(config["path"], config.get("compression"))
        assert theirs
        assert texts(f"ours/{number}", config.get("compression")) == theirs, config
