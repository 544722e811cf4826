"""A real Apache Kafka broker in KRaft mode, from Maven Central, on loopback. The benchmark uses it too."""

import subprocess
import time
from pathlib import Path

from .maven import jars_of
from .s3_server import free_ports

PROJECT = Path(__file__).with_suffix(".xml")
PATIENCE = 180
USER, PASSWORD = "lander", "hunter2-Zq7xW"

# The listener SECURE takes TLS, and SASL's PLAIN or SCRAM-SHA-512.
SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAIN://127.0.0.1:{plain},SECURE://127.0.0.1:{secure},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAIN://127.0.0.1:{plain},SECURE://127.0.0.1:{secure}
listener.security.protocol.map=PLAIN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=PLAIN
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.secure.plain.sasl.jaas.config={security}.plain.PlainLoginModule required user_{user}="{password}";
listener.name.secure.scram-sha-512.sasl.jaas.config={security}.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location={folder}/keystore.pem
log.dirs={folder}/data
log.cleaner.enable=false
message.max.bytes=8388608
log.index.size.max.bytes=1048576
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
num.network.threads=2
num.io.threads=2
"""


class KafkaBroker:
    keeper: tuple[str, ...] = ("setpriv", "--pdeathsig", "KILL")  # So that it never outlives the tests.

    def __init__(self, folder: Path, java_options: tuple[str, ...] = ("-Xmx384m", "-XX:TieredStopAtLevel=1")) -> None:
        self.folder = folder.resolve()
        self.jars = jars_of(PROJECT)
        self.version = next(self.jars.glob("kafka_2.13-*.jar")).stem.split("-")[1]
        self.java = ["java", *java_options, "-XX:+UseSerialGC", "-cp", f"{self.jars}/*"]
        plain, secure, controller = free_ports(3)
        self.address, self.secure_address = f"127.0.0.1:{plain}", f"127.0.0.1:{secure}"
        self.certificate = self.folder / "certificate.pem"
        self.settings = self.folder / "server.properties"
        self.log = self.folder / "broker.log"
        self.process: subprocess.Popen[bytes] | None = None

        self.make_certificate()
        ports = {"plain": plain, "secure": secure, "controller": controller}
        login = {"user": USER, "password": PASSWORD, "security": "org.apache.kafka.common.security"}
        self.settings.write_text(SETTINGS.format(folder=self.folder, **ports, **login))
        scram = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        self.run("kafka.tools.StorageTool", "format", "-t", "A" * 21 + "g", "-c", str(self.settings), "-S", scram)

    def make_certificate(self) -> None:
        key = self.folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*request.split(), "-keyout", key, "-out", self.certificate], check=True, capture_output=True)
        (self.folder / "keystore.pem").write_bytes(key.read_bytes() + self.certificate.read_bytes())

    def run(self, *words: str) -> str:
        done = subprocess.run([*self.java, *words], capture_output=True, text=True, timeout=PATIENCE)
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        return done.stdout

    def tool(self, name: str, *words: str) -> str:
        """Runs one of Kafka's own commands."""
        return self.run(f"org.apache.kafka.tools.{name}", "--bootstrap-server", self.address, *words)

    def start(self) -> None:
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self.keeper, *self.java, "kafka.Kafka", self.settings], stdout=log, stderr=log
            )
        deadline = time.monotonic() + PATIENCE
        while b"Kafka Server started" not in self.log.read_bytes():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"the broker did not start: {self.log.read_text()[-4000:]}")
            time.sleep(0.05)

    def stop(self, *, gently: bool = False) -> None:
        if self.process:
            (self.process.terminate if gently else self.process.kill)()
            self.process.wait()
        self.process = None
