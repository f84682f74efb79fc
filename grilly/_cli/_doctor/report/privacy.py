"""Takes what is private out of text that a driver, the loader or an exception wrote."""

import contextlib
import getpass
import os
import platform
import re
import sys
import tempfile

# The folders of a path, from its start: /a/b/, ~/a/, C:\a\ or \\host\share\.
_FOLDERS = re.compile(r"""(?<![\w.])(?:[A-Za-z]:|~\w*|\.+)?[/\\]+(?:[^\n/\\'",;:]+(?<! )[/\\]+)+""")
# A shorter value of a variable, such as 1 or true, is no secret and would match by chance.
_SHORTEST_SECRET = 8


def _literal(text: str) -> str:
    """A pattern that takes any separators in a path, doubled ones too."""
    return r"[/\\]+".join(map(re.escape, re.split(r"[/\\]+", text)))


def _either(texts: set[str]) -> str:
    return "|".join(map(_literal, sorted(texts, key=len, reverse=True))) or "(?!)"


class Censor:
    def __init__(self, shown_variables: set[str]) -> None:
        host = platform.node()
        home = os.path.expanduser("~")
        names = {host, host.partition(".")[0], os.path.basename(home)}
        with contextlib.suppress(KeyError, OSError, ImportError):  # the user may have no name
            names.add(getpass.getuser())
        # These may hold punctuation, at which the pattern for any path would stop.
        folders = {home, os.path.realpath(home), sys.prefix, tempfile.gettempdir(), os.getcwd()}
        folders = {folder.rstrip("/\\") for folder in folders}
        hidden = (value for name, value in os.environ.items() if name not in shown_variables)
        secrets = {value for value in hidden if len(value) >= _SHORTEST_SECRET} - folders
        self._known = [
            (re.compile(_either(secrets)), "/.../..."),
            (re.compile(_either({x for x in folders if len(x) > 2}), re.IGNORECASE), "/.../..."),
        ]
        words = _either(names - {""})
        self._names = re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])", re.IGNORECASE)

    def __call__(self, text: str) -> str:
        """Of a path, only the file's name stays."""
        for pattern, stand_in in self._known:
            text = pattern.sub(stand_in, text)
        return self._names.sub("...", _FOLDERS.sub("", text))
