"""TLS with certificates made as administrators make them."""

import json
import re
import shutil
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

from limen import Client, LimenError
from testbed.service import Service, environment
from tests.conftest import need

DOCKERFILE = Path(__file__).parents[2] / "Dockerfile"


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    need("OpenSSL", shutil.which("openssl"))
    folder, key = tmp_path_factory.mktemp("tls"), "-newkey rsa:2048 -nodes -keyout"
    (folder / "names").write_text("subjectAltName=IP:127.0.0.1\n")
    for command in (
        f"req -x509 {key} authority.key -subj /CN=Site -out authority.pem",
        f"req {key} key.pem -subj /CN=limen -out request.pem",
        "x509 -req -in request.pem -CA authority.pem -CAkey authority.key -set_serial 1 "
        "-extfile names -out chain.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)
    options = ["--tls-certificate", "chain.pem", "--tls-key", "key.pem"]
    with Service(folder, workers=0, options=options) as service:
        yield service


def test_a_plain_openssl_authority_is_trusted_under_python_313s_rules(secure, monkeypatch):
    create = ssl.create_default_context

    def strict(*arguments, **options):
        context = create(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    monkeypatch.setenv("SSL_CERT_FILE", str(secure.folder / "authority.pem"))
    with Client(secure.url, secure.token) as client:
        assert client.tokens()


def test_a_refused_certificate_names_the_true_cause(secure, monkeypatch, tmp_path):
    trustme.CA().cert_pem.write_to_path(other := tmp_path / "other.pem")
    for file, host, cause in [
        (other, "127.0.0.1", "other.pem lacks its signer"),
        (secure.folder / "authority.pem", "localhost", "not valid for 'localhost'"),
        (tmp_path / "absent.pem", "127.0.0.1", "absent.pem must hold certificates"),
    ]:
        monkeypatch.setenv("SSL_CERT_FILE", str(file))
        with pytest.raises(LimenError, match=cause) as refused:
            Client(f"https://{host}:{secure.port}", secure.token).tokens()
        assert "Set SSL_CERT_FILE" not in str(refused.value)


def test_the_containers_health_check(secure, sqlite_service, tmp_path):
    _, *arguments = json.loads(re.search(r'CMD (\["python".*)', DOCKERFILE.read_text())[1])

    def check(port, folder=tmp_path):
        variables = environment(LIMEN_PORT=port, LIMEN_DATA_DIR=folder)
        return subprocess.run([sys.executable, *arguments], env=variables, check=False).returncode

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unused = closed.getsockname()[1]
        assert [check(secure.port), check(sqlite_service.port), check(unused)] == [0, 0, 1]
        assert check(unused, secure.folder) == 0  # `serve --port` overrode the variable
