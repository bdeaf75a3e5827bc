import subprocess

from tests.stack.programs import program


def write_certificate(folder, names=()):
    """A self-signed certificate for 127.0.0.1 and the names, as a TLS secret's files."""
    subjects = ["IP:127.0.0.1", *(f"DNS:{name}" for name in names)]
    request = (
        "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -days 2 -subj /CN=test "
        f"-addext subjectAltName={','.join(subjects)}"
    )
    command = [program("openssl"), *request.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "ca.crt").write_bytes((folder / "tls.crt").read_bytes())
    return folder
