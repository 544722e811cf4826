"""What the tests of the recipes share."""

from support.command import REPOSITORY
from support.files import compress, write


def recipe(name):
    return f"-c {REPOSITORY / 'examples' / name}.yaml"


def write_pod_logs():
    """Returns the namespace, pod, container and message of each record."""
    at = "2027-01-02T03:04:05.000000001Z"
    web, job = "pods/shop_web-1_0a1b/nginx", "pods/batch_job-7_2c3d/main"
    write(f"{web}/0.log.20270101-235959.gz", compress("gz", f"{at} stdout F older\n"))
    write(f"{web}/0.log", f"{at} stdout P long \n{at} stderr F between\n{at} stdout F line\n")
    write(f"{job}/0.log", f"{at} stderr F Exception\n{at} stderr F \tat Main\n")
    nginx = [("shop", "web-1", "nginx", message) for message in ("between", "long line", "older")]
    return [("batch", "job-7", "main", "Exception\n\tat Main"), *nginx]
