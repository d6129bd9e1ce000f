"""A throwaway Neo4j Community server on loopback, from Maven's jars, with authentication on.

Neo4j is under the GPL and only a test tool, so the jars stay in the user's cache folder.
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from neo4j import GraphDatabase
from neo4j.exceptions import DriverError, Neo4jError

VERSION = os.environ.get("RGG_TEST_NEO4J_VERSION", "5.26.30")
USERNAME = "neo4j"
PASSWORD = "throwaway-password"

_POM = """<project>
<modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>server</artifactId><version>1</version>
<dependencies>
<dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version></dependency>
</dependencies>
</project>"""
_OPENED_PACKAGES = ["java.nio", "java.io", "sun.nio.ch", "java.util.concurrent"]
_START_SECONDS = 240


class ServerUnavailableError(Exception):
    """This machine lacks something that the server needs."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _program(name, folder=None):
    path = shutil.which(name, path=folder)
    if path is None:
        raise ServerUnavailableError(
            f"The Neo4j tests need Java 17 or later, Maven and OpenSSL; {name!r} was not found."
        )
    return path


def _jars():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rgg-graph" / "neo4j" / VERSION
    if not (cache / "lib").is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            Path(scratch, "pom.xml").write_text(_POM.format(version=VERSION))
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
            maven = subprocess.run([_program("mvn"), "-q", "-B", *goal], cwd=scratch, capture_output=True, text=True)
            if maven.returncode:
                raise ServerUnavailableError(f"Maven could not fetch Neo4j {VERSION}:\n{maven.stdout[-2000:]}")
            Path(scratch, "lib").rename(cache / "lib")
    return cache / "lib"


class Server:
    """A server that keeps its data under `home`. A short-lived one starts faster without the optimising compiler."""

    def __init__(self, home, heap="1g", short_lived=True, settings=None, self_signed=False):
        self.home = Path(home)
        self.port = free_port()
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.process = None
        release = tuple(int(part) for part in VERSION.split(".")[:2])
        java_home = os.environ.get("JAVA_HOME")
        self._java = [
            _program("java", java_home and str(Path(java_home, "bin"))),
            f"-Xmx{heap}",
            *(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] if short_lived else []),
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED_PACKAGES),
            *("-cp", str(_jars() / "*")),
        ]
        self._main = "org.neo4j.server." + ("CommunityEntryPoint" if release < (2026,) else "Neo4jCommunity")
        # The defaults report usage and, in new releases, broadcast on the local network. Unknown keys are refused.
        settings = {
            "server.default_listen_address": "127.0.0.1",
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"127.0.0.1:{self.port}",
            "server.bolt.advertised_address": f"127.0.0.1:{self.port}",
            "server.http.enabled": "false",
            "server.https.enabled": "false",
            "server.memory.pagecache.size": "256m",
            "db.tx_log.preallocate": "false",
            "dbms.security.auth_enabled": "true",
            "dbms.usage_report.enabled": "false",
            **({"dbms.fleet_manager.enabled": "false"} if release >= (2025, 11) else {}),
            **({"server.fleet_discovery.enabled": "false"} if release >= (2026, 5) else {}),
            **({"db.query.default_language": "CYPHER_25"} if release >= (2026,) else {}),
            **(self._offer_encryption() if self_signed else {}),
            **(settings or {}),
        }
        (self.home / "conf").mkdir(parents=True)
        (self.home / "conf" / "neo4j.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def __enter__(self):
        try:
            self.start(password="neo4j")
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def driver(self, password=PASSWORD, **options):
        return GraphDatabase.driver(self.uri, auth=(USERNAME, password), **options)

    def start(self, password=PASSWORD):
        """Start the server and wait until it answers. A new one's first password is changed to PASSWORD."""
        log = self.home / "console.log"
        with log.open("w") as output:
            folders = [f"--home-dir={self.home}", f"--config-dir={self.home / 'conf'}"]
            command = [*self._java, self._main, *folders, "--console-mode"]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        if password != PASSWORD:
            self._wait_for(f"ALTER CURRENT USER SET PASSWORD FROM '{password}' TO '{PASSWORD}'", "system", password)
        self._wait_for("RETURN 1", "neo4j", PASSWORD)

    def kill(self):
        """Stop the server as a power cut would."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def _offer_encryption(self):
        """Make a self-signed certificate, and return the settings that offer it."""
        self.certificate = self.home / "tls" / "public.crt"
        self.certificate.parent.mkdir(parents=True)
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        command = [_program("openssl"), *request.split(), "-keyout", "private.key", "-out", self.certificate.name]
        subprocess.run(command, cwd=self.certificate.parent, check=True, capture_output=True)
        policy = {"enabled": "true", "base_directory": "tls", "client_auth": "NONE"}
        return {"server.bolt.tls_level": "OPTIONAL"} | {f"dbms.ssl.policy.bolt.{key}": policy[key] for key in policy}

    def _wait_for(self, query, database, password):
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                with self.driver(password) as driver, driver.session(database=database) as session:
                    session.run(query).consume()
                return
            except (DriverError, Neo4jError):
                time.sleep(0.2)
        raise ServerUnavailableError(f"Neo4j did not start:\n{(self.home / 'console.log').read_text()[-2000:]}")
