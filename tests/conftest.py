import json
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.model import KEY, Model

REAL_HOME = Path.home()

# A shell makes its background jobs ignore Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):  # nohup does the same to this one
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@cache
def list_missing_features():
    """Map each marker whose tests can't run here to the reason."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "name").touch()
        ignores_case = Path(folder, "NAME").exists()
        with suppress(OSError):
            os.symlink("name", Path(folder, "link"))
        has_symlinks = Path(folder, "link").is_symlink()
    features = {
        "needs_symlinks": (has_symlinks, "the right to create symlinks"),
        "needs_posix": (os.name == "posix", "POSIX modes, signals, file names or programs"),
        "needs_case_sensitive_disk": (not ignores_case, "a case-sensitive disk"),
        "needs_case_insensitive_disk": (ignores_case, "a case-insensitive disk"),
        "downloads_model": (find_spec("onnxruntime"), "onnxruntime, which has no wheel here"),
    }
    return {marker: f"needs {what}" for marker, (works, what) in features.items() if not works}


def pytest_collection_modifyitems(items):
    for marker, reason in list_missing_features().items():
        for item in items:
            if item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(reason=reason))


def pytest_xdist_auto_num_workers():
    """Use one worker more than there are cores, since many tests wait for a process."""
    return (os.cpu_count() or 1) + 1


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
    scratch = {
        "HOME": "home",
        "USERPROFILE": "home",
        "APPDATA": "home/AppData/Roaming",
        "LOCALAPPDATA": "home/AppData/Local",
        "TMPDIR": "tmp",
        "TEMP": "tmp",
        "TMP": "tmp",
    }
    if sys.platform != "linux":
        # The data folder is where Linux has it, so that tests can name it.
        scratch |= {
            "XDG_DATA_HOME": "home/.local/share",
            "WIN_PD_OVERRIDE_LOCAL_APPDATA": "home/.local/share",
        }
    for name, folder in scratch.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    monkeypatch.setenv("SKILLS_API_URL", "http://127.0.0.1:1")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "home"


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def own(home):
    return home / ".config/skillscripts/skills"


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
def model(serve, monkeypatch):
    scripted = Model()
    monkeypatch.setenv("OPENAI_API_BASE", serve(lambda request: scripted.answer(request)))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return scripted


@pytest.fixture
def anyio_backend():
    return "asyncio"
