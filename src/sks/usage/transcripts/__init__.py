"""Parses agents' transcripts. The formats are undocumented, so `make test-agents` checks them."""

from sks.usage.transcripts.claude_code import ClaudeCodeReader
from sks.usage.transcripts.codex import CodexReader
from sks.usage.transcripts.gemini import GeminiReader
from sks.usage.transcripts.reader import TranscriptReader

READERS: dict[str, type[TranscriptReader]] = {
    reader.agent.name: reader for reader in (ClaudeCodeReader, CodexReader, GeminiReader)
}
