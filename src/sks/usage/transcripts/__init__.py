"""Reads agents' transcripts. They are undocumented, so `make test-agents` checks each reader."""

from sks.usage.transcripts.claude_code import ClaudeCodeReader
from sks.usage.transcripts.codex import CodexReader
from sks.usage.transcripts.gemini import GeminiReader
from sks.usage.transcripts.reader import Reader

READERS: dict[str, type[Reader]] = {
    reader.agent.name: reader for reader in (ClaudeCodeReader, CodexReader, GeminiReader)
}
