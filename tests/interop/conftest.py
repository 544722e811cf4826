from s3_bucket import bucket, seaweedfs  # noqa: F401
