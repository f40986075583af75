"""A scratch home folder with the real agents, all talking to the stand-in."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import stand_in

AGENTS = ("claude-code", "codex", "gemini")

_PROGRAMS = Path(__file__).parent.parent / ".venv/agents/node_modules/.bin"
_SECONDS_FOR_A_COMMAND = 180
_COMMANDS = {
    "claude-code": ["claude", "--print"],
    "copilot": ["copilot", "--allow-all-tools", "--prompt"],
    "codex": ["codex", "exec", "--skip-git-repo-check"],
    # With no model named, Gemini CLI first asks one model which other to use.
    "gemini": ["gemini", "--model", "gemini-2.5-flash", "--prompt"],
}
_NAMING_SKS = (
    ".claude.json",
    ".claude/settings.json",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".gemini/settings.json",
)
_CODEX_CONFIG = """\
model_provider = "stand-in"

[model_providers.stand-in]
name = "Stand-in"
base_url = "{url}/v1"
wire_api = "responses"
"""


class Request:
    """What an agent sent to its model."""

    def __init__(self, body: dict) -> None:
        self.characters = len(json.dumps(body, ensure_ascii=False, separators=(",", ":")))
        self.text = "\n".join(_strings_in(body))
        """Every string in the request, with none of JSON's escapes."""

    def lacks(self, names: Iterable[str]) -> set[str]:
        return set(names) - set(re.findall(r"[\w-]+", self.text))


class Workstation:
    def __init__(self, folder: Path, model: stand_in.StandIn) -> None:
        self.home = folder / "home"
        self.project = folder / "project"
        self._model = model
        self._temporary = folder / "tmp"
        for made in (self.home, self.project, self._temporary):
            made.mkdir()
        self._sign_in()

    def install_skills(self, source: Path) -> None:
        """Install each skill below a folder as `npx skills` does: one copy, and a link to it."""
        shared, claude = self.home / ".agents/skills", self.home / ".claude/skills"
        claude.mkdir(parents=True)
        folders = {file.parent.name: file.parent for file in sorted(source.rglob("SKILL.md"))}
        for name, folder in folders.items():
            shutil.copytree(folder, shared / name)
            (claude / name).symlink_to(shared / name)

    def set_up(self) -> None:
        """Run `sks setup`, and approve its hooks as a person does with `/hooks` in Codex."""
        self.sks("setup", "--yes")
        file = self.home / ".codex/hooks.json"
        with (self.home / ".codex/config.toml").open("a") as config:
            for event, (group,) in json.loads(file.read_text())["hooks"].items():
                label = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
                hook = {"event_name": label, "hooks": [group["hooks"][0] | {"async": False}]}
                text = json.dumps(hook, sort_keys=True, separators=(",", ":"))
                config.write(f'\n[hooks.state."{file}:{label}:0:0"]\n')
                config.write(f'trusted_hash = "sha256:{sha256(text.encode()).hexdigest()}"\n')

    @contextmanager
    def without_sks(self) -> Iterator[None]:
        """Leave the agents' settings as uninstalling does: they name a program that is gone."""
        program = str(Path(sys.executable).with_name("sks"))
        texts = {self.home / name: (self.home / name).read_text() for name in _NAMING_SKS}
        for path, text in texts.items():
            path.write_text(text.replace(program, "/gone/sks"))
        try:
            yield
        finally:
            for path, text in texts.items():
                path.write_text(text)

    def sks(self, *arguments: str, code: int = 0) -> str:
        return self._run(["sks", *arguments], code)

    def npx_skills(self, *arguments: str) -> str:
        return self._run([str(_PROGRAMS / "skills"), *arguments])

    def first_request(self, agent: str, prompt: str) -> Request:
        """Start a conversation, and return the first request in which the model gets the prompt."""
        self.converse(agent, {prompt: []})
        return Request(self._model.received[0])

    def converse(self, agent: str, scripts: dict[str, list[stand_in.Call]], *options: str) -> None:
        """Send the first prompt, and have the model make its calls. The others are subagents'."""
        *command, before_prompt = _COMMANDS[agent]
        program, *words = *command, *options, before_prompt, next(iter(scripts))
        self._model.received.clear()
        self._model.scripts = {prompt: list(calls) for prompt, calls in scripts.items()}
        output = self._run([str(_PROGRAMS / program), *words])
        if stand_in.ANSWER not in output:
            raise RuntimeError(f"{agent} did not print the model's answer, but: {output}")
        if any(self._model.scripts.values()):
            raise RuntimeError(f"{agent} ended before these calls: {self._model.scripts}")

    def type_into(self, agent: str, prompt: str, *options: str) -> None:
        """Start the agent in a terminal, type a prompt, and end it once the model has answered."""
        program, *usual, _ = _COMMANDS[agent]
        tmux = ["tmux", "-S", str(self._temporary / "tmux")]

        def wait_for(text: str) -> None:
            deadline = time.monotonic() + _SECONDS_FOR_A_COMMAND
            while text not in (screen := self._run([*tmux, "capture-pane", "-p"])):
                if time.monotonic() > deadline:
                    raise RuntimeError(f"{agent} did not show {text!r}, but: {screen}")
                time.sleep(0.2)

        self._model.scripts = {}
        self._run([*tmux, "new-session", "-d", str(_PROGRAMS / program), *usual, *options])
        try:
            wait_for("Type your message")
            self._run([*tmux, "send-keys", "-l", prompt])
            wait_for(prompt)
            time.sleep(1)  # an Enter right after the text is taken for part of a paste
            self._run([*tmux, "send-keys", "Enter"])
            wait_for(stand_in.ANSWER)
        finally:
            self._run([*tmux, "kill-server"])

    def _sign_in(self) -> None:
        files = {
            ".codex/config.toml": _CODEX_CONFIG.format(url=self._model.url),
            ".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
            ".gemini/trustedFolders.json": json.dumps({str(self.project): "TRUST_FOLDER"}),
        }
        for name, text in files.items():
            (self.home / name).parent.mkdir(exist_ok=True)
            (self.home / name).write_text(text, "utf-8")

    def _environment(self) -> dict[str, str]:
        """Return all the variables that a program gets, so that none of the user's keys do."""
        # The agents are not on PATH, so that `sks` finds only those that have a config folder.
        folders = [str(Path(sys.executable).parent), os.environ["PATH"]]
        return {
            "HOME": str(self.home),
            "TMPDIR": str(self._temporary),
            "PATH": os.pathsep.join(folders),
            "LANG": "C.UTF-8",
            "DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
            "ANTHROPIC_API_KEY": "unused",
            "ANTHROPIC_BASE_URL": self._model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_MODEL": "claude-sonnet-4",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": "unused",
            "COPILOT_PROVIDER_BASE_URL": self._model.url,
            "GEMINI_API_KEY": "unused",
            "GOOGLE_GEMINI_BASE_URL": self._model.url,
        }

    def _run(self, command: list[str], code: int = 0) -> str:
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self._environment(),
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=_SECONDS_FOR_A_COMMAND,
        )
        if done.returncode != code:
            raise RuntimeError(f"{command} exited with {done.returncode}: {done.stderr}")
        return done.stdout


@contextmanager
def workstation() -> Iterator[Workstation]:
    """Make a workstation, unless an agent in it could reach a network."""
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        found = ", ".join(others)
        raise RuntimeError(f"Agents must not reach a network ({found}). Use agent_tests/offline.")
    with stand_in.running() as model, tempfile.TemporaryDirectory() as folder:
        yield Workstation(Path(folder).resolve(), model)


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(part)
