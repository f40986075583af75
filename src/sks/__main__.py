"""The entry point of `sks` and `skillscripts`."""

import gc
import os
import sys

_LONG_RUNNING = ("ask", "mcp", "pick", "ui")


def main() -> None:
    # Garbage collection adds about 15% to a search, which creates almost no cycles.
    gc.disable()
    from sks.base.errors import SksError, as_sks_error
    from sks.cli import fast_parser, streams

    streams.configure()
    call = fast_parser.try_parse(sys.argv[1:])
    try:
        code = _run_with_typer() if call is None else call.run()
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(0)
    except KeyboardInterrupt:
        code = 130
    except (SksError, OSError) as error:
        code = streams.report_error(as_sks_error(error))
    if call is None:
        sys.exit(code)
    sys.stderr.flush()
    os._exit(code)  # skip interpreter shutdown, which would add 25% to a search


def _run_with_typer() -> int:
    from sks.base import typeahead

    command = sys.argv[1] if sys.argv[1:] else "pick"
    if command == "pick":
        typeahead.start_buffering()
    try:
        from sks.cli import app

        # At Python's default of a few hundred objects, collecting takes a third of a command.
        gc.set_threshold(50_000 if command in _LONG_RUNNING else 2_000_000)
        gc.enable()
        return app.main()
    finally:
        gc.freeze()  # so that interpreter shutdown doesn't search every object for cycles
        typeahead.restore_terminal()


if __name__ == "__main__":
    main()
