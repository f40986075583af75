import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sks import Library

REPOSITORY = Path(__file__).parent.parent
REAL_HOME = Path.home()
SKS = [sys.executable, "-m", "sks"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own home folder, and starts in an empty project."""
    ours = ("XDG_", "SKS_", "OPENAI_", "CLAUDE_", "CODEX_", "DSH_", "GIT_DIR", "VISUAL", "EDITOR")
    for name in [name for name in os.environ if name.startswith(ours)]:
        monkeypatch.delenv(name)
    for name, folder in (("HF_HOME", ".cache/huggingface"), ("RUSTUP_HOME", ".rustup")):
        monkeypatch.setenv(name, os.environ.get(name, str(REAL_HOME / folder)))
    for folder in ("home", "project", "tmp"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("SKILLS_API_URL", "http://127.0.0.1:1")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "home"


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def own(home):
    return home / ".config/skillscripts/skills"


def write(path, text):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def skill(name, description="Does a thing", more="", body="", root="skills", folder=None):
    text = f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}"
    return write(Path(root) / (folder or name) / "SKILL.md", text)


def script(name, code="", more="", root="skills", extension="py", description="Does a thing"):
    lines = ["---", f"name: {name}", f"description: {description}", *more.splitlines(), "---"]
    header = "".join(f"# {line}\n" for line in lines)
    return write(Path(root) / f"{name}.{extension}", header + code)


def global_config(text):
    return write(Path.home() / ".config/skillscripts/skillscripts.yaml", text)


def sks(*arguments, code=0, stdin="", **options):
    """Run the real command. No run may end in a traceback."""
    command = [*SKS, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", timeout=300, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr + done.stdout
    return done


def sks_json(*arguments, **options):
    return json.loads(sks(*arguments, **options).stdout)


def found(query, limit=10, **options):
    return [hit.skill.name for hit in Library().search(query, limit, **options)]


def listed():
    return [it.name for it in Library().skills()]


def tree_of(folder):
    """All that is below a folder, to show that nothing changed. The cache may."""
    return {
        str(path): os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in Path(folder).rglob("*")
        if ".cache" not in path.parts
    }


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-C", str(folder), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    if not (Path(folder) / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message=Change")
    return git(folder, "rev-parse", "HEAD")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@pytest.fixture
def serve():
    """Start loopback HTTP servers. Each takes a function of the request's handler."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            do_GET = do_POST = answer

            def reply(self, status, body, **headers):
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in ({"Content_Type": "application/json"} | headers).items():
                    self.send_header(name.replace("_", "-"), value)
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def anyio_backend():
    return "asyncio"
