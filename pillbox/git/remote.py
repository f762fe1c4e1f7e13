"""A bare repository of our own, and the remote that it exchanges commits with, through GitPython.

Only GitPython's commands are used: its `Repo` and object readers fail on SHA-256 and reftable repositories.
"""

import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from pillbox.errors import Message, PillboxError, invalid, storage_errors
from pillbox.git.runner import INHERITED, SETTINGS, TIMEOUT, Git
from pillbox.safety.credentials import redact

if TYPE_CHECKING:
    from git import RemoteProgress

Progress = Callable[[int, int], None]

_OUTGOING = "refs/pillbox/outgoing"
_ENVIRONMENT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Branch:
    """A branch of the remote. `tip` is empty if it has no commit yet."""

    ref: str
    tip: str


@dataclass(frozen=True)
class Reply:
    """What a git command printed, without its lines of progress."""

    succeeded: bool
    output: str
    messages: str


class RemoteMoved(PillboxError):
    def __init__(self) -> None:
        super().__init__(
            "conflict",
            Message(
                "The remote changed during this sync, probably because another machine pushed to it. "
                "Nothing was lost. Run `pillbox capsule sync` again to merge the changes."
            ),
        )


class BareRepository:
    """GitPython makes every change to it. `reader` is the thin runner, for reading its objects and refs."""

    def __init__(self, folder: Path) -> None:
        # Imported here, because the import takes about 100 ms and fails where git is missing.
        try:
            import git
        except ImportError as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise PillboxError(
                "storage_error", "GitPython could not start ({reason}). Install git, and put it on PATH.", reason=reason
            ) from error
        self.folder = folder
        self.reader = Git(folder.parent, {"GIT_DIR": str(folder)})
        self._git = git.Git(folder.parent)
        self._git.update_environment(GIT_DIR=str(folder), **SETTINGS)

    def exists(self) -> bool:
        return (self.folder / "HEAD").exists()

    def create(self, like: Branch) -> None:
        """Git exchanges commits only between repositories that use the same hash."""
        # A git that has only SHA-1 ignores this variable, while it would refuse `--object-format`.
        with self._git.custom_environment(GIT_DEFAULT_HASH="sha256" if len(like.tip) == 64 else "sha1"):
            self._change("init", "--quiet", "--bare")

    def remembered_url(self) -> str:
        return self.reader.text("config", "--local", "pillbox.remote", allow=(0, 1, 128))

    def remember_url(self, url: str) -> None:
        self._change("config", "pillbox.remote", without_credential(url))

    def forget_credential(self) -> None:
        """Release 2 remembered the whole URL."""
        url = self.remembered_url()
        if url != without_credential(url):
            self.remember_url(url)
        self.forget_fetch()

    def forget_fetch(self) -> None:
        """Git notes the URL of each fetch, with its query. The option that stops this needs git 2.29."""
        with storage_errors(Message("clean {folder}", folder=self.folder)):
            (self.folder / "FETCH_HEAD").unlink(missing_ok=True)

    def delete(self) -> None:
        from git import rmtree

        with storage_errors(Message("remove {path}", path=self.folder)):
            rmtree(self.folder)

    def set_ref(self, ref: str, commit: str) -> None:
        self._change("update-ref", ref, commit)

    def delete_ref(self, ref: str) -> None:
        self._change("update-ref", "-d", ref)

    def commit(self, parent: str, changes: Mapping[str, bytes | None]) -> str:
        """A commit on `parent` that changes or deletes these files, and keeps whatever else is there."""
        with tempfile.TemporaryFile() as stream:
            stream.write(f"commit {_OUTGOING}\ncommitter Pillbox <> now\ndata 14\nSync capsules\n".encode())
            if parent:
                stream.write(f"from {parent}\n".encode())
            for path, data in changes.items():
                if data is None:
                    stream.write(b"D %b\n" % path.encode())
                else:
                    stream.write(b"M 100644 inline %b\ndata %d\n%b\n" % (path.encode(), len(data), data))
            stream.seek(0)
            self._change("fast-import", "--quiet", "--force", "--date-format=now", feed=stream)
        return self.reader.objects([_OUTGOING])[0]

    def run(self, *arguments: str, feed: BinaryIO | None = None, progress: Progress | None = None) -> Reply:
        """Run git with a time limit. Its standard input is `feed`, or else empty."""
        from git.cmd import handle_process_output

        output: list[str] = []
        messages: list[str] = []
        parser = _progress_parser(progress)

        def on_message(line: str) -> None:
            if parser.re_op_relative.match(line):
                parser.new_message_handler()(line)
            elif not re.match(r"(?:remote: )?(?:Enumerating objects|Delta compression|Total \d)", line):
                messages.append(line.strip())

        with _without_inherited_variables():
            # As text, so that the carriage return after each step of progress ends a line.
            process = self._git.execute(
                ["git", *arguments], istream=feed, as_process=True, universal_newlines=True, errors="replace"
            )
        deadline = time.monotonic() + TIMEOUT
        # `execute` has a time limit too, but not on Windows.
        handle_process_output(process, output.append, on_message, decode_streams=False, kill_after_timeout=TIMEOUT)
        if process.proc is None or time.monotonic() >= deadline:
            return Reply(False, "", f"no answer in {TIMEOUT} seconds")
        return Reply(process.proc.wait() == 0, "".join(output), "\n".join(filter(None, messages)))

    def _change(self, *arguments: str, feed: BinaryIO | None = None) -> None:
        reply = self.run(*arguments, feed=feed)
        if not reply.succeeded:
            raise PillboxError(
                "storage_error",
                "`git {command}` failed: {messages}. "
                "Check the permissions and the free space in {folder}, then sync again.",
                command=arguments[0],
                messages=reply.messages.rstrip("."),
                folder=self.folder,
            )


class Remote:
    """Each method waits on the network, so the caller must hold no lock."""

    def __init__(self, repository: BareRepository, url: str, progress: Progress | None = None) -> None:
        if url.startswith("-") or not url.isprintable():
            raise invalid("{url!r} is not a git remote. Give its URL or its path.", url=_redacted(url, url))
        self.url = os.path.abspath(url) if os.path.exists(url) else url
        self._repository = repository
        self._progress = progress

    def branches(self) -> list[Branch]:
        """All of them. The first is the one to sync with: the remote's default branch, or else `main`."""
        reply = self._repository.run("ls-remote", "--symref", "--", self.url, "HEAD", "refs/heads/*")
        if not reply.succeeded:
            raise self._failure("ls-remote", reply)
        tips = {name: id for id, name in re.findall(r"^(\w+)\t(\S+)$", reply.output, re.MULTILINE)}
        default = re.search(r"^ref: (\S+)\tHEAD$", reply.output, re.MULTILINE)
        ref = default[1] if default and default[1] in tips else "refs/heads/main"
        others = [Branch(name, tip) for name, tip in tips.items() if name.startswith("refs/heads/") and name != ref]
        return [Branch(ref, tips.get(ref, "")), *others]

    def fetch(self, branch: Branch) -> None:
        """Get the branch's commits. No ref is written, so two fetches at once do not disturb each other."""
        arguments = ("fetch", "--progress", "--no-tags", "--", self.url, branch.ref)
        try:
            reply = self._repository.run(*arguments, progress=self._progress)
        finally:
            self._repository.forget_fetch()
        if not reply.succeeded:
            raise self._failure("fetch", reply)
        if not self._repository.reader.objects([branch.tip])[0]:
            raise RemoteMoved

    def push(self, commit: str, branch: Branch) -> None:
        arguments = ("push", "--progress", "--porcelain", "--no-verify", "--", self.url, f"{commit}:{branch.ref}")
        reply = self._repository.run(*arguments, progress=self._progress)
        if reply.succeeded:
            return
        rejection = re.search(r"^!\t\S+\t(.*)$", reply.output, re.MULTILINE)
        if not rejection:
            raise self._failure("push", reply)
        # Servers word a lost race in many ways, some of them like a refusal, so look at the branch itself.
        if self.branches()[0].tip != branch.tip:
            raise RemoteMoved
        explanation = [line for line in reply.messages.splitlines() if line.startswith("remote: ")]
        said = self._quoted("\n".join([*explanation, rejection[1]]))
        raise PillboxError(
            "storage_error",
            "The remote refused the push, so no capsule was changed:\n{said}\nCheck that its hooks and branch "
            "rules let you push to {ref}, then sync again. Or give another remote: `pillbox capsule sync URL`.",
            said=said,
            ref=branch.ref.removeprefix("refs/heads/"),
        )

    def _failure(self, command: str, reply: Reply) -> PillboxError:
        return PillboxError(
            "storage_error",
            "`git {command}` failed:\n{messages}\nCheck the remote's address, your connection and your access to "
            "it, then sync again. Pillbox remembers no password or token, so use an SSH key or one of git's "
            "credential helpers.",
            command=command,
            messages=self._quoted(reply.messages),
        )

    def _quoted(self, said: str) -> str:
        return "\n".join(f"  {line}" for line in _redacted(said, self.url)[-1500:].splitlines())


def without_credential(url: str) -> str:
    """A token can stand as the password, as the user or in the query. Only SSH's user is known to be just a name."""
    scheme, separator, rest = url.partition("://")
    if not separator or scheme == "file":
        return url
    authority, slash, path = rest.partition("?")[0].partition("/")
    login, _, host = authority.rpartition("@")
    if login and "ssh" in scheme:
        host = f"{login.partition(':')[0]}@{host}"
    return f"{scheme}://{host}{slash}{path}"


def _redacted(said: str, url: str) -> str:
    """Git hides a URL's password in most messages, but not a token that stands as the user or in the query."""
    if user := re.search(r"://(.+@)", url, re.DOTALL):
        said = said.replace(user[1], "")
    if query := re.search(r"://[^?]*(\?.+)", url, re.DOTALL):
        said = said.replace(query[1], "")
    return redact(re.sub(r"://[^/\s]*@", "://", said))[0]


def _progress_parser(progress: Progress | None) -> "RemoteProgress":
    from git import RemoteProgress

    class Parser(RemoteProgress):
        def update(
            self, op_code: int, cur_count: str | float, max_count: str | float | None = None, message: str = ""
        ) -> None:
            if progress and max_count:
                progress(int(cur_count), int(max_count))

    return Parser()


@contextmanager
def _without_inherited_variables() -> Iterator[None]:
    """GitPython can add to a command's environment but not take from it, so ours must lack them while git starts."""
    with _ENVIRONMENT_LOCK:
        inherited = {name: os.environ.pop(name) for name in INHERITED if name in os.environ}
        try:
            yield
        finally:
            os.environ.update(inherited)
