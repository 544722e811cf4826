"""How S3 output finds its server and its keys. The servers are mocks on loopback; tests/interop has a real one."""

import json
import re
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from support.files import write
from support.loopback import Loopback, Reply, s3_error
from support.s3_server import SECRET, client_environment

COMMAND = "in.log -o s3://lake/logs/{id}.log"
NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
TOKEN = "a/session+token/that/is/secret"
BEGUN = b"<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>"
STS_ANSWER = """<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
<SessionToken>{Token}</SessionToken><SecretAccessKey>{SecretAccessKey}</SecretAccessKey>
<Expiration>{Expiration}</Expiration><AccessKeyId>{AccessKeyId}</AccessKeyId>
</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""


def temporary_keys(key_id, seconds=3600):
    expiry = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))
    return {"AccessKeyId": key_id, "SecretAccessKey": SECRET, "Token": TOKEN, "Expiration": expiry}


def json_reply(value):
    return Reply(body=json.dumps(value).encode())


def signer_of(request):
    """The key's id, the region and the session's token."""
    key_id, region = re.search(r"Credential=(\w+)/\d+/([\w-]+)/s3/", request.headers["Authorization"]).groups()
    return key_id, region, request.headers["x-amz-security-token"]


class EmptyBucket:
    def __init__(self):
        self.requests = []
        self.refusal = lambda request: None

    def __call__(self, request):
        self.requests.append(request)
        posted = BEGUN if "uploads" in request.query else b"<CompleteMultipartUploadResult/>"
        usual = {
            "GET": Reply(
                body=b"<ListMultipartUploadsResult/>" if "uploads" in request.query else b"<ListBucketResult/>"
            ),
            "HEAD": Reply(404),
            "PUT": Reply(headers={"ETag": '"1"'}),
            "POST": Reply(body=posted),
            "DELETE": Reply(204),
        }
        return self.refusal(request) or usual[request.method]

    def last(self, method):
        return [request for request in self.requests if request.method == method][-1]

    @property
    def signers(self):
        """Of each object."""
        return [signer_of(request) for request in self.requests if request.method == "PUT"]


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *arguments: servers.enter_context(Loopback(*arguments)).url


@pytest.fixture
def s3():
    return EmptyBucket()


@pytest.fixture
def env(tailrace, tmp_path, serve, s3):
    write("in.log", "a\n")
    return client_environment(serve(s3), tmp_path)


def assert_kept_secret(result, *secrets):
    state = b"".join(path.read_bytes() for path in Path("state-home").rglob("*") if path.is_file())
    for secret in (SECRET, TOKEN, *secrets):
        assert secret.encode() not in result.stderr.encode() + result.stdout + state


def test_variables_come_first_and_may_be_temporary(tailrace, env, s3):
    write("aws-credentials", "[default]\naws_access_key_id = FILED\naws_secret_access_key = x\n")
    env |= {"AWS_ACCESS_KEY_ID": "SET", "AWS_SESSION_TOKEN": TOKEN, "AWS_REGION": "eu-west-3"}
    assert_kept_secret(tailrace.run(COMMAND, env=env))
    assert s3.signers == [("SET", "eu-west-3", TOKEN)]

    put = s3.last("PUT")
    assert (put.path, put.body, s3.last("POST").headers["If-None-Match"]) == ("/lake/logs/0.log", b"a\n", "*")
    assert put.headers["Content-MD5"] == "YLcl8QychccNl4gN/oGRsw=="


def test_what_waits_for_a_bucket_is_private(tailrace, env):
    tailrace.run(COMMAND, env=env)
    (root,) = Path("state-home/tailrace").iterdir()
    assert root.stat().st_mode & 0o777 == 0o700


def test_files_and_their_parts_go_side_by_side(tailrace, env, s3):
    sizes = {f"{number}.bin": 33 << 20 if number < 2 else 10 for number in range(20)}
    for name, size in sizes.items():
        write(f"in/{name}", bytes(size))
    tailrace.run("in --input-format raw -o s3://lake/{source} --roll-size 0", env=env)
    sent = Counter()
    for request in s3.requests:
        sent[Path(request.path).name] += len(request.body) if request.method == "PUT" else 0
    assert +sent == sizes


def test_a_conversion_leaves_nothing_of_its_state(tailrace, env):
    tailrace.run("in.log -o s3://lake/a.log", env=env)
    assert list(Path("state-home/tailrace").iterdir()) == []


def test_a_profile_gives_keys_and_a_region(tailrace, env, s3):
    write("aws-credentials", "[default]\naws_access_key_id=WRONG\n[work]\r\n; a=b\r\naws_access_key_id = WORK\r\n")
    write(
        "aws-config",
        f"[work]\nregion = wrong\n[profile work]\ns3 =\n  region = nested\nregion = ap-south-1\n"
        f"aws_secret_access_key = {SECRET}\n",
    )
    tailrace.run(COMMAND, env=env | NO_KEYS | {"AWS_PROFILE": "work"})
    assert s3.signers == [("WORK", "ap-south-1", None)]


def test_the_most_particular_endpoint_wins(tailrace, env, s3):
    url = env["AWS_ENDPOINT_URL"]
    write("aws-config", f"[default]\nendpoint_url = {url}/profile\n")
    tailrace.run("in.log -o s3://lake/a.log", env=env)
    env["AWS_ENDPOINT_URL_S3"] = f"{url}/s3/"
    tailrace.run("in.log -o s3://lake/a.log", env=env)
    tailrace.run(f"in.log -o s3://lake/a.log --s3-endpoint {url}/option", env=env)
    paths = [request.path for request in s3.requests if request.method == "PUT"]
    assert paths == ["/lake/a.log", "/s3/lake/a.log", "/option/lake/a.log"]


def test_a_profile_may_give_each_service_its_endpoint(tailrace, env, s3):
    url = env["AWS_ENDPOINT_URL"]
    services = f"sts =\n  endpoint_url = {url}/sts\ns3 =\n  endpoint_url = {url}/own\n"
    other = f"[services other]\ns3 =\n  endpoint_url = {url}/other\n"
    write("aws-config", f"{other}[services ours]\n{services}[default]\nservices = ours\nendpoint_url = {url}/all\n")
    tailrace.run(COMMAND, env=env | {"AWS_ENDPOINT_URL": ""})
    assert s3.last("PUT").path == "/own/lake/logs/0.log"


def test_the_headers_of_an_earlier_reply_are_not_taken_for_the_last_ones(tailrace, env, s3):
    """libcurl passes on those of a proxy's reply to CONNECT in the same way."""
    final = {"ETag": '"right"'}
    s3.refusal = lambda request: Reply(headers=final, early={"ETag": '"wrong"'}) if request.method == "PUT" else None
    tailrace.run(COMMAND, env=env)
    assert b'<ETag>"right"</ETag>' in s3.last("POST").body


@pytest.mark.parametrize("refusal", [s3_error(400, "ThrottlingException"), s3_error(429, "TooManyRequests")])
def test_being_throttled_is_no_refusal(tailrace, env, s3, refusal):
    s3.refusal = lambda request: refusal if request.method == "PUT" and len(s3.signers) == 1 else None
    assert tailrace.run(COMMAND, env=env).counts == (1, 0, 1)
    assert len(s3.signers) == 2


def test_keys_that_have_expired_are_read_from_the_file_again(tailrace, env, s3):
    def file_keys(key_id):
        write("aws-credentials", f"[default]\naws_access_key_id={key_id}\naws_secret_access_key={SECRET}\n")

    def expire(request):
        if request.method == "PUT" and signer_of(request)[0] == "OLD":
            file_keys("NEW")
            return s3_error(400, "ExpiredToken")
        return None

    file_keys("OLD")
    s3.refusal = expire
    tailrace.run(COMMAND, env=env | NO_KEYS)
    assert [key_id for key_id, *_ in s3.signers] == ["OLD", "NEW"]


def web_identity(sts):
    write("token", "a.web+identity.token\n")
    return NO_KEYS | {"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": "arn:role/r", "AWS_ENDPOINT_URL_STS": sts}


def test_a_web_identity_is_exchanged_for_keys(tailrace, env, s3, serve):
    forms = []

    def sts(request):
        forms.append(dict(parse_qsl(request.body.decode())))
        return Reply(503) if len(forms) == 1 else Reply(body=STS_ANSWER.format(**temporary_keys("WEB")).encode())

    assert_kept_secret(tailrace.run(COMMAND, env=env | web_identity(serve(sts))), "a.web+identity.token")
    assert s3.signers == [("WEB", "us-east-1", TOKEN)]
    assert forms == 2 * [
        {
            "Action": "AssumeRoleWithWebIdentity",
            "Version": "2011-06-15",
            "RoleArn": "arn:role/r",
            "RoleSessionName": "tailrace",
            "WebIdentityToken": "a.web+identity.token",
        }
    ]


def test_a_refused_web_identity_is_not_quoted(tailrace, env, serve):
    sts = serve(lambda request: s3_error(400, "InvalidIdentityToken", "a.web+identity.token is bad"))
    result = tailrace.run(COMMAND, env=env | web_identity(sts), status=1)
    assert result.says("no credentials from web identity", "400 InvalidIdentityToken")
    assert_kept_secret(result, "a.web+identity.token")


def test_a_containers_keys_are_renewed_before_they_expire(tailrace, env, s3, serve):
    asked = []

    def container(request):
        asked.append((request.target, request.headers["Authorization"]))
        return json_reply(temporary_keys(f"POD{len(asked)}", seconds=2))

    write("token", "the pod's token\n")
    uri = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{serve(container)}/v1/keys?a=b"}
    env |= NO_KEYS | uri | {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "token"}
    process = tailrace.start("-o s3://lake/{id}.log --roll-count 1 --commit-interval 100ms", env=env)
    while len(set(s3.signers)) < 2:
        before = len(s3.signers)
        assert before < 1000
        process.send("a\n")
        process.wait_until(lambda before=before: len(s3.signers) > before)
    assert_kept_secret(process.finish(), "the pod's token")
    assert set(asked) == {("/v1/keys?a=b", "the pod's token")}


def test_the_instance_is_asked_only_when_that_is_wanted(tailrace, env, s3, serve):
    asked = []

    def metadata(request):
        asked.append((request.method, request.path, request.headers["X-aws-ec2-metadata-token"]))
        return [Reply(body=b"session"), Reply(body=b"a-role\n"), json_reply(temporary_keys("EC2"))][len(asked) - 1]

    env |= NO_KEYS | {"AWS_EC2_METADATA_SERVICE_ENDPOINT": f"{serve(metadata)}/"}
    assert tailrace.run(COMMAND, env=env, status=2).says("no credentials", "--s3-instance-credentials")
    assert (asked, s3.requests) == ([], [])
    assert not Path("state-home").exists()

    tailrace.run(f"{COMMAND} --s3-instance-credentials", env=env)
    assert s3.signers == [("EC2", "us-east-1", TOKEN)]
    assert asked == [
        ("PUT", "/latest/api/token", None),
        ("GET", "/latest/meta-data/iam/security-credentials/", "session"),
        ("GET", "/latest/meta-data/iam/security-credentials/a-role", "session"),
    ]


def test_the_bucket_says_its_region(tailrace, env, s3):
    moved = s3_error(301, "PermanentRedirect", **{"x-amz-bucket-region": "sa-east-1"})
    s3.refusal = lambda request: None if signer_of(request)[1] == "sa-east-1" else moved
    tailrace.run(COMMAND, env=env)
    assert [region for _, region, _ in s3.signers] == ["sa-east-1"]


def test_a_policy_need_not_allow_listing(tailrace, env, s3):
    s3.refusal = lambda request: None if request.method in ("PUT", "POST") else s3_error(403, "AccessDenied")
    assert tailrace.run(COMMAND, env=env).counts == (1, 0, 1)


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (s3_error(404, "NoSuchBucket"), "make the bucket"),
        (s3_error(403, "RequestTimeTooSkewed"), "clock"),
        (s3_error(403, "AccessDenied"), "policy"),
        (s3_error(400, "InvalidToken", f"{TOKEN} with {SECRET}"), "(*** with ***); check the credentials"),
        (Reply(400, b"<html>no</html>"), "check the endpoint"),
    ],
    ids=["bucket", "clock", "policy", "token", "not-s3"],
)
def test_a_refusal_is_explained_and_the_run_resumes(tailrace, env, s3, refusal, words):
    env["AWS_SESSION_TOKEN"] = TOKEN
    s3.refusal = lambda request: refusal
    result = tailrace.run(COMMAND, env=env, status=1)
    assert result.says("s3://lake/logs/", words)
    assert_kept_secret(result)

    s3.refusal = lambda request: None
    tailrace.run(COMMAND, env=env)
    assert s3.last("PUT").body == b"a\n"


@pytest.mark.parametrize(("address", "trusted"), [("127.0.0.1", False), ("127.0.0.2", True), ("127.0.0.1", True)])
def test_a_certificate_must_be_trusted_and_for_the_host(tailrace, env, s3, serve, address, trusted):
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate -subj /CN=t"
    )
    subprocess.run([*make.split(), "-addext", f"subjectAltName=IP:{address}"], check=True, capture_output=True)
    both = write("both", Path("key").read_text() + Path("certificate").read_text())
    env |= {"AWS_ENDPOINT_URL": serve(s3, both), "AWS_CA_BUNDLE": "certificate" if trusted else ""}
    if trusted and address == "127.0.0.1":
        assert tailrace.run(COMMAND, env=env).counts == (1, 0, 1)
    else:
        assert tailrace.run(COMMAND, env=env, status=1).says("certificate", "AWS_CA_BUNDLE")
        assert s3.requests == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o s3://lake", "a bucket's name and then a file's"),
        ("-o s3://{.bucket}/a.log", "a bucket's name and then a file's"),
        ("-o 's3://a bucket/a.log'", "a bucket's name and then a file's"),
        ("-o s3://lake/logs/", "add a file name"),
        ("-o s3://lake/a/../{id}.log", "no component may be"),
        (f"-o s3://lake/{'x/' * 500}a.log", "1024 bytes"),
        (f"-o s3://lake/{{id}}/{'x/' * 520}a.log", "1024 bytes"),
        (f"-o s3://key:{SECRET}@lake/a.log", "AWS_SECRET_ACCESS_KEY"),
        (f"-o s3://lake/a.log --s3-endpoint http://key:{SECRET}@127.0.0.1:1", "no name or password"),
        ("-o s3://lake/a.log --s3-endpoint 127.0.0.1:1", "https://host"),
        ("-o s3://lake/a.log --s3-region a/b", "not a region"),
        ("-o s3://lake/a.log --in-place", "cannot grow"),
        ("-o s3://lake/a.log --if-exists append", "cannot grow"),
        ("-o s3://lake/{id}.log --roll-size 6000G", "lower --roll-size"),
        ("-o s3://lake/a.log --s3-header 'x-amz-acl: a\nhost: b'", "on one line"),
        ("-o s3://lake/a.log --s3-header If-None-Match:a", "cannot set if-none-match"),
        (f"-o s3://lake/a.log --s3-header x-amz-server-side-encryption-customer-key:{SECRET}", "cannot set"),
        ("-o s3://lake/a.log --s3-header x-amz-acl:a --s3-header X-Amz-Acl:b", "twice"),
        ("-o a.log --s3-region eu-west-1", "--s3-region is for output to s3://"),
    ],
    ids=lambda value: value[-40:],
)
def test_wrong_settings_are_refused_before_anything_is_done(tailrace, env, s3, arguments, words):
    result = tailrace.run(f"in.log {arguments}", env=env, status=2)
    assert result.says(words)
    assert_kept_secret(result)
    assert (s3.requests, Path("state-home").exists()) == ([], False)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("", "AWS_PROFILE names work"),
        ("[profile work]\nsso_session = a\n", "by sso_session"),
        ("[profile work]\nlogin_session = a\n", "by login_session"),
        ("[profile work]\nservices = absent\n", "[services absent]"),
    ],
)
def test_a_profile_that_cannot_be_used_is_not_passed_over(tailrace, env, s3, serve, config, words):
    write("aws-config", config)
    other = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": serve(lambda request: json_reply(temporary_keys("OTHER")))}
    assert tailrace.run(COMMAND, env=env | NO_KEYS | other | {"AWS_PROFILE": "work"}, status=2).says(words)
    assert s3.requests == []


def test_check_sends_nothing_and_shows_no_secret(tailrace, env, s3):
    result = tailrace.run(COMMAND, env=env | {"AWS_SESSION_TOKEN": TOKEN}, command="check")
    assert b"s3://lake/logs/{id}.log" in result.stdout
    assert_kept_secret(result)
    assert (s3.requests, Path("state-home").exists()) == ([], False)


def test_a_run_to_a_folder_loads_no_library_for_s3(tailrace):
    process = tailrace.start("-o out/{id}.log --roll-count 1 --commit-interval 1ms")
    process.send("a\n")
    process.wait_until(Path("out/0.log").exists)
    assert not re.search("libcurl|libcrypto", Path(f"/proc/{process.pid}/maps").read_text())
