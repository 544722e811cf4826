from kafka_topic import kafka, topic  # noqa: F401
from python_package import package  # noqa: F401
from s3_bucket import bucket, seaweedfs  # noqa: F401
from s3_proxy import proxy  # noqa: F401
