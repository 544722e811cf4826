"""The fixture `bucket`: an empty root in SeaweedFS, which tests read through boto3. conftest.py makes it known.

tailrace.run(f"in.log -o {bucket.url}{{id}}.log", env=bucket.env)
assert landed(bucket.download()) == ...
"""

import itertools
import shutil
from pathlib import Path

import boto3
import botocore.config
import pytest
from support.files import as_bytes, write
from support.s3_server import KEY_ID, SECRET, S3Server, client_environment

BUCKET = "lake"
_numbers = itertools.count()


class Bucket:
    """Names are relative to `url`, which ends in a slash."""

    def __init__(self, server, client, home):
        self.server = server
        self.client = client
        self.name = BUCKET
        self.prefix = f"test-{next(_numbers)}/"
        self.url = f"s3://{BUCKET}/{self.prefix}"
        self.env = client_environment(server.endpoint, home)

    def names(self):
        """Of every object, hidden ones too."""
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=self.prefix)
        keys = [entry["Key"] for page in pages for entry in page.get("Contents", [])]
        return sorted(key.removeprefix(self.prefix) for key in keys if not key.endswith("/"))

    def read(self, name):
        return self.client.get_object(Bucket=BUCKET, Key=self.prefix + name)["Body"].read()

    def head(self, name):
        return self.client.head_object(Bucket=BUCKET, Key=self.prefix + name)

    def write(self, name, data):
        self.client.put_object(Bucket=BUCKET, Key=self.prefix + name, Body=as_bytes(data))

    def remove(self, name):
        self.client.delete_object(Bucket=BUCKET, Key=self.prefix + name)

    def download(self, folder="out"):
        """Makes the folder a copy of the root, for the helpers of support/files.py, and returns it."""
        shutil.rmtree(folder, ignore_errors=True)
        Path(folder).mkdir(parents=True)
        for name in self.names():
            write(Path(folder, name), self.read(name))
        return folder

    def uploads(self):
        """The name and the id of each unfinished upload."""
        found = self.client.list_multipart_uploads(Bucket=BUCKET, Prefix=self.prefix).get("Uploads", [])
        return [(upload["Key"].removeprefix(self.prefix), upload["UploadId"]) for upload in found]

    def begin_upload(self, name):
        return self.client.create_multipart_upload(Bucket=BUCKET, Key=self.prefix + name)["UploadId"]

    def abort_upload(self, name, upload_id):
        self.client.abort_multipart_upload(Bucket=BUCKET, Key=self.prefix + name, UploadId=upload_id)


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    """The server, and a client of it."""
    folder = tmp_path_factory.mktemp("seaweedfs")
    server = S3Server(folder)
    try:
        config = botocore.config.Config(
            s3={"addressing_style": "path"},
            proxies={},
            max_pool_connections=32,
            retries={"max_attempts": 10},
            defaults_mode="legacy",
            request_checksum_calculation="when_required",
        )
        client = boto3.session.Session(KEY_ID, SECRET, region_name="us-east-1").client(
            "s3", endpoint_url=server.endpoint, config=config
        )
        client.create_bucket(Bucket=BUCKET)
        # A new server holds its second write back for some seconds, which should not fall in a test.
        for _ in range(2):
            client.put_object(Bucket=BUCKET, Key="ready", Body=bytes(1 << 20))
        yield server, client
    finally:
        server.stop()
    shutil.rmtree(folder)


@pytest.fixture
def bucket(seaweedfs, tmp_path):
    return Bucket(*seaweedfs, tmp_path)
